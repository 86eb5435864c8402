add_subdirectory(isa)

tosafuzz_library(npu_sim
  SOURCES memory.cpp simulator.cpp
          u55/dma.cpp u55/elementwise.cpp u55/engine.cpp u55/feature_map.cpp u55/operation.cpp u55/output_stage.cpp
          u55/parameters.cpp u55/sigmoid.cpp u55/windows.cpp
  USES isa kernels)

tosafuzz_tests(npu_sim SOURCES published_test.cpp u55_test.cpp)
