# What `tosafuzz bench` needs to start the rounds. It has nothing of Google Benchmark.
tosafuzz_library(bench_run SOURCES builds.cpp machine.cpp plan.cpp run.cpp table.cpp USES profiling)
target_compile_definitions(tosafuzz_bench_run PRIVATE TOSAFUZZ_VERSION="${PROJECT_VERSION}"
                           TOSAFUZZ_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
if(NOT TOSAFUZZ_BENCH)
  return()
endif()

add_executable(tosafuzz_bench
  graphs.cpp main.cpp models.cpp round.cpp timer.cpp peers/server.cpp peers/vela.cpp
  comparisons/campaigns.cpp comparisons/data_set.cpp comparisons/operations.cpp comparisons/oracle.cpp
  comparisons/scaling.cpp comparisons/serializer.cpp comparisons/simulator.cpp comparisons/vela_releases.cpp comparisons/yardsticks.cpp
  suites/files.cpp suites/operators.cpp suites/pipeline.cpp suites/suites.cpp)
add_dependencies(tosafuzz_bench tosafuzz)
target_link_libraries(tosafuzz_bench PRIVATE tosafuzz_bench_run tosafuzz_fuzz benchmark::benchmark)
# What it times is in the libraries.
target_compile_options(tosafuzz_bench PRIVATE -O1)
file(READ peers/litert.py litert)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS peers/litert.py)
configure_file(peers/litert_script.h.in generated/litert_script.h @ONLY)
target_include_directories(tosafuzz_bench SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# Arm's libraries come with the Python package tosa-tools. Without it, the comparisons with them are skipped.
file(GLOB installed ${PROJECT_SOURCE_DIR}/.venv/lib/python*/site-packages/tosa_tools)
find_path(TOSAFUZZ_TOSA_TOOLS lib64/libtosa_reference_model_lib.a PATHS ${installed} NO_DEFAULT_PATH
          DOC "The folder of the Python package tosa_tools")
if(TOSAFUZZ_TOSA_TOOLS AND EXISTS ${TOSAFUZZ_TOSA_TOOLS} AND NOT SKBUILD)
  set(arm ${TOSAFUZZ_TOSA_TOOLS})
  file(GLOB openmp ${arm}.libs/libomp-*.so)
  file(GLOB release ${arm}-*.dist-info)
  string(REGEX REPLACE ".*tosa_tools-(.*)\\.dist-info" "\\1" release "${release}")
  add_executable(tosafuzz_bench_arm peers/arm.cpp)
  add_dependencies(tosafuzz_bench tosafuzz_bench_arm)
  target_compile_definitions(tosafuzz_bench_arm PRIVATE TOSAFUZZ_TOSA_TOOLS_VERSION="${release}")
  target_include_directories(tosafuzz_bench_arm PRIVATE ${PROJECT_BINARY_DIR}/layers/bench_run
                                                        ${PROJECT_BINARY_DIR}/layers/formats ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(tosafuzz_bench_arm SYSTEM PRIVATE ${arm}/include ${arm}/include/tosa_serialization_lib)
  target_link_libraries(tosafuzz_bench_arm PRIVATE ${arm}/lib64/libtosa_reference_model_lib.a
                        ${arm}/lib64/libtosa_serialization_lib.a ${arm}/lib64/libflatbuffers.a ${openmp})
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_library(tosafuzz_only_avx2 MODULE peers/only_avx2.cpp)
endif()

# The seeded faults are in no other program.
tosafuzz_library(seeded_faults SOURCES power/perturbations.cpp power/rewrites.cpp power/site.cpp USES tosa isa)
target_compile_options(tosafuzz_seeded_faults PRIVATE -O1)
set_target_properties(tosafuzz_seeded_faults PROPERTIES UNITY_BUILD OFF)
add_executable(tosafuzz_power power/power.cpp)
target_link_libraries(tosafuzz_power PRIVATE tosafuzz_seeded_faults tosafuzz_fuzz benchmark::benchmark)

add_executable(tosafuzz_fit timing/fit.cpp)
target_link_libraries(tosafuzz_fit PRIVATE tosafuzz_targets)
target_compile_options(tosafuzz_fit PRIVATE -O1)
