tosafuzz_library(oracle
  SOURCES oracle.cpp strided.cpp
          plain/elementwise.cpp plain/layout.cpp plain/reduction.cpp plain/scaling.cpp plain/windows.cpp
          vector/elementwise.cpp vector/lane_loops.cpp vector/windows.cpp
  USES tosa kernels)
set_source_files_properties(vector/lane_loops.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

tosafuzz_tests(oracle SOURCES models_test.cpp operators_test.cpp rules_test.cpp)
