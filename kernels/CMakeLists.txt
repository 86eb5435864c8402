tosafuzz_library(kernels SOURCES depthwise.cpp filter.cpp float_filter.cpp instruction_sets.cpp lanes.cpp scaler.cpp windows.cpp)
# Only Highway's headers are used; instruction_sets.cpp says why.
target_include_directories(tosafuzz_kernels SYSTEM PUBLIC $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
# Highway has each file include itself once for each instruction set.
set_target_properties(tosafuzz_kernels PROPERTIES UNITY_BUILD OFF)
# CPUs that stop at SSSE3 get the portable code, which saves compiling every kernel once more. Those
# with SVE get NEON, since tiles are arrays of vectors. AVX3_DL is AVX-512 with the dot products of VNNI.
target_compile_definitions(tosafuzz_kernels PUBLIC HWY_STATIC_DEFINE HWY_WANT_AVX3_DL
                           "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

tosafuzz_tests(kernels SOURCES kernels_test.cpp)
