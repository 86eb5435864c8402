tosafuzz_library(targets
  SOURCES builtin.cpp oracle.cpp target.cpp workers.cpp
  USES compiler generators npu_sim)

tosafuzz_tests(targets SOURCES builtin_test.cpp workers_test.cpp)
