tosafuzz_library(kernels SOURCES lanes.cpp windows.cpp)
target_link_libraries(tosafuzz_kernels PUBLIC hwy::hwy)
# Highway has each file include itself once for each instruction set.
set_target_properties(tosafuzz_kernels PROPERTIES UNITY_BUILD OFF)
# CPUs that stop at SSSE3 get the portable code, which saves compiling every kernel once more.
target_compile_definitions(tosafuzz_kernels PUBLIC HWY_DISABLED_TARGETS=HWY_SSSE3)

tosafuzz_tests(kernels SOURCES kernels_test.cpp)
