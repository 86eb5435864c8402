find_package(benchmark REQUIRED)
add_executable(tosafuzz_bench bench.cpp)
add_dependencies(tosafuzz_bench tosafuzz)
target_link_libraries(tosafuzz_bench PRIVATE tosafuzz_fuzz benchmark::benchmark)
target_compile_definitions(tosafuzz_bench PRIVATE TOSAFUZZ_PROGRAM="$<TARGET_FILE:tosafuzz>"
                                                  TOSAFUZZ_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
