tosafuzz_library(reports
  SOURCES benchmarks.cpp checks.cpp junit.cpp markdown.cpp merge.cpp regressions.cpp regroup.cpp results.cpp inputs.cpp
          times.cpp dashboard.cpp database.cpp history.cpp page.cpp pictures.cpp fault_view.cpp run.cpp fault_status.cpp
          result_files.cpp stored.cpp
  USES triage
  PRIVATE SQLite::SQLite3)
include(site/Embed.cmake)

tosafuzz_tests(reports SOURCES dashboard_test.cpp history_test.cpp merge_test.cpp pages_test.cpp regressions_test.cpp)
