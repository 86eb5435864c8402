tosafuzz_library(reports
  SOURCES benchmarks.cpp checks.cpp columns.cpp dashboard.cpp database.cpp fault_status.cpp fault_view.cpp history.cpp inputs.cpp
          junit.cpp markdown.cpp page.cpp pictures.cpp regressions.cpp run.cpp
  USES results)
# SQLite is loaded on demand.
target_include_directories(tosafuzz_reports SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
include(site/Embed.cmake)

tosafuzz_tests(reports SOURCES dashboard_test.cpp history_test.cpp pages_test.cpp regressions_test.cpp)
