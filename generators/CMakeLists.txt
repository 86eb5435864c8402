tosafuzz_library(generators
  SOURCES mutations.cpp builder.cpp choices.cpp data.cpp draws.cpp
          emit_blocks.cpp emit_control.cpp emit_elementwise.cpp emit_floats.cpp
          emit_layout.cpp emit_rescale.cpp emit_shapes.cpp emit_windows.cpp features.cpp generator.cpp invalid.cpp
          networks.cpp patterns.cpp probes.cpp scope.cpp shapes.cpp steps.cpp style.cpp support.cpp
          layers/evaluation.cpp layers/generator.cpp layers/maker.cpp layers/patterns.cpp layers/steps.cpp
  USES frontends oracle)
# Highway has it include itself once for each instruction set.
set_source_files_properties(draws.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

tosafuzz_tests(generators SOURCES generator_test.cpp invalid_test.cpp patterns_test.cpp)
