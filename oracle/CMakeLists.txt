tosafuzz_library(oracle
  SOURCES dispatch.cpp equivalent.cpp interpreter.cpp oracle.cpp prepared.cpp schedule.cpp strided.cpp
          plain/blocks.cpp plain/elementwise.cpp plain/floats.cpp plain/groups.cpp plain/layout.cpp
          plain/reduction.cpp plain/reference.cpp plain/scaling.cpp plain/windows.cpp
          bounds/acceptance.cpp bounds/blocks.cpp bounds/dot_products.cpp bounds/floats.cpp bounds/integers.cpp
          bounds/span.cpp
          vector/convolution.cpp vector/elementwise.cpp vector/float_loops.cpp vector/float_products.cpp
          vector/float_spans.cpp vector/image.cpp vector/lane_loops.cpp vector/layers.cpp
          vector/matmul.cpp vector/pool.cpp vector/resize.cpp vector/scaling.cpp vector/team.cpp
  USES tosa kernels
  PRIVATE Threads::Threads)
set_source_files_properties(vector/float_loops.cpp vector/lane_loops.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

tosafuzz_tests(oracle SOURCES bounds_test.cpp draft_test.cpp examples_test.cpp extensions_test.cpp float_vector_test.cpp
                              models_test.cpp
                              operators_test.cpp rules_test.cpp vector_test.cpp)
