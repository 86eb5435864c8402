tosafuzz_library(timing
  SOURCES bus.cpp constants.cpp costs.cpp layers.cpp operation.cpp system.cpp timer.cpp
  USES npu_sim
  PRIVATE nlohmann_json::nlohmann_json)

tosafuzz_tests(timing SOURCES bus_test.cpp system_test.cpp timer_test.cpp)
