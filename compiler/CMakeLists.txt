tosafuzz_library(compiler
  SOURCES optimiser/fold_constants.cpp optimiser/fold_pad.cpp optimiser/fuse.cpp optimiser/optimiser.cpp
          optimiser/remove_dead.cpp optimiser/remove_identities.cpp
          ethosu/allocation.cpp ethosu/blocks.cpp ethosu/compiler.cpp ethosu/emission.cpp ethosu/lower_elementwise.cpp
          ethosu/lower_layout.cpp ethosu/lower_windows.cpp ethosu/lowering.cpp ethosu/support.cpp ethosu/tiling.cpp
  USES tosa isa oracle)

tosafuzz_tests(compiler SOURCES ethosu_test.cpp optimiser_test.cpp)
