find_package(benchmark REQUIRED)
add_executable(tosafuzz_bench bench.cpp)
add_dependencies(tosafuzz_bench tosafuzz)
target_link_libraries(tosafuzz_bench PRIVATE tosafuzz_fuzz benchmark::benchmark)
target_compile_definitions(tosafuzz_bench PRIVATE TOSAFUZZ_PROGRAM="$<TARGET_FILE:tosafuzz>"
                                                  TOSAFUZZ_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# The seeded faults are in no other program.
tosafuzz_library(seeded_faults SOURCES power/perturbations.cpp power/rewrites.cpp power/site.cpp USES tosa isa)
target_compile_options(tosafuzz_seeded_faults PRIVATE -O1)
set_target_properties(tosafuzz_seeded_faults PROPERTIES UNITY_BUILD OFF)
add_executable(tosafuzz_power power/power.cpp)
target_link_libraries(tosafuzz_power PRIVATE tosafuzz_seeded_faults tosafuzz_fuzz benchmark::benchmark)
