tosafuzz_library(reports
  SOURCES benchmarks.cpp checks.cpp junit.cpp markdown.cpp merge.cpp regroup.cpp results.cpp
  USES triage)

tosafuzz_tests(reports SOURCES pages_test.cpp)
