tosafuzz_library(frontends
  SOURCES builder.cpp lowering.cpp network.cpp tflite.cpp sources/source.cpp sources/tflite.cpp sources/tosa.cpp
          lowering/activations.cpp lowering/control.cpp lowering/detection.cpp lowering/division.cpp
          lowering/elementwise.cpp lowering/emitter.cpp lowering/fixed_point.cpp lowering/functions.cpp
          lowering/hybrid.cpp lowering/indexing.cpp lowering/logic.cpp lowering/movement.cpp lowering/recipes.cpp
          lowering/recurrent.cpp lowering/resize.cpp lowering/site.cpp lowering/softmax.cpp lowering/windows.cpp
  USES tosa)

# The tests run the graphs that are made.
tosafuzz_tests(frontends SOURCES builder_test.cpp tflite_test.cpp PRIVATE tosafuzz_oracle)
