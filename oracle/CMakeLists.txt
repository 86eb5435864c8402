tosafuzz_library(oracle
  SOURCES dispatch.cpp interpreter.cpp oracle.cpp strided.cpp
          plain/elementwise.cpp plain/floats.cpp plain/groups.cpp plain/layout.cpp plain/reduction.cpp plain/reference.cpp
          plain/scaling.cpp plain/windows.cpp
          bounds/acceptance.cpp bounds/dot_products.cpp bounds/floats.cpp bounds/integers.cpp bounds/span.cpp
          vector/elementwise.cpp vector/lane_loops.cpp vector/windows.cpp prepared.cpp
  USES tosa kernels)
set_source_files_properties(vector/lane_loops.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

tosafuzz_tests(oracle SOURCES bounds_test.cpp examples_test.cpp extensions_test.cpp models_test.cpp operators_test.cpp
                              rules_test.cpp)
