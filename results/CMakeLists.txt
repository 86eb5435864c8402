tosafuzz_library(results
  SOURCES coverage.cpp files.cpp groups.cpp known.cpp known_folders.cpp merge.cpp shards.cpp stored.cpp summary.cpp
          text.cpp timing.cpp
  USES triage)

tosafuzz_tests(results SOURCES merge_test.cpp summary_test.cpp)
