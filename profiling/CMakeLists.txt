tosafuzz_library(profiling SOURCES profile.cpp views.cpp USES reports)

tosafuzz_tests(profiling SOURCES profile_test.cpp)
