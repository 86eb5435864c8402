tosafuzz_library(generators
  SOURCES breaches.cpp builder.cpp emit_control.cpp emit_floats.cpp emit_shapes.cpp invalid.cpp
          choices.cpp data.cpp emit_elementwise.cpp emit_layout.cpp emit_rescale.cpp emit_windows.cpp
          features.cpp generator.cpp networks.cpp patterns.cpp shapes.cpp steps.cpp style.cpp support.cpp
  USES oracle)

tosafuzz_tests(generators SOURCES generator_test.cpp patterns_test.cpp)
