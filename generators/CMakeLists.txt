tosafuzz_library(generators
  SOURCES builder.cpp choices.cpp data.cpp emit_elementwise.cpp emit_layout.cpp emit_rescale.cpp emit_windows.cpp
          generator.cpp support.cpp
  USES oracle)

tosafuzz_tests(generators SOURCES generator_test.cpp)
