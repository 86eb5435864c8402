tosafuzz_library(tracker
  SOURCES cases.cpp edits.cpp import.cpp nights.cpp store.cpp
  USES reports)
