tosafuzz_library(cli
  SOURCES accuracy.cpp arguments.cpp bench.cpp bisect.cpp campaigns.cpp check.cpp command_line.cpp conform.cpp data_set.cpp
          doctor.cpp dumps.cpp examples.cpp faults.cpp gate.cpp graphs.cpp instrument.cpp layers.cpp merge.cpp model.cpp
          night.cpp output_folder.cpp pages.cpp profile.cpp replay.cpp report.cpp scope.cpp store_gate.cpp streams.cpp survey.cpp
  USES bench_run fuzz)
set_source_files_properties(command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(tosafuzz program.cpp)
target_link_libraries(tosafuzz PRIVATE tosafuzz_cli)
target_include_directories(tosafuzz_cli SYSTEM PRIVATE ${TOSAFUZZ_CLI11})
target_compile_definitions(tosafuzz_cli PRIVATE TOSAFUZZ_VERSION="${PROJECT_VERSION}")

tosafuzz_tests(cli SOURCES cli_test.cpp damage_test.cpp hard_input_test.cpp program.cpp samples_test.cpp)
if(TOSAFUZZ_TESTS)
  add_dependencies(cli_tests tosafuzz)
  target_compile_definitions(cli_tests PRIVATE TOSAFUZZ_PROGRAM="$<TARGET_FILE:tosafuzz>")
endif()
