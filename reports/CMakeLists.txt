tosafuzz_library(reports
  SOURCES benchmarks.cpp checks.cpp junit.cpp markdown.cpp merge.cpp regroup.cpp results.cpp
  USES triage)

include(site/Embed.cmake)
target_sources(tosafuzz_reports PRIVATE
  inputs.cpp times.cpp dashboard.cpp database.cpp history.cpp page.cpp pictures.cpp portrait.cpp run.cpp standing.cpp)
target_link_libraries(tosafuzz_reports PRIVATE SQLite::SQLite3)

tosafuzz_tests(reports SOURCES dashboard_test.cpp history_test.cpp pages_test.cpp)
