tosafuzz_library(fuzz
  SOURCES campaign.cpp campaign_state.cpp case_runner.cpp checkpoint.cpp code_coverage.cpp conform.cpp corpus.cpp
          coverage.cpp findings_folder.cpp fuzz_case.cpp gate.cpp replay.cpp retries.cpp settings.cpp
  USES tracker
  PRIVATE ${TOSAFUZZ_XXHASH})
target_compile_definitions(tosafuzz_fuzz PRIVATE TOSAFUZZ_VERSION="${PROJECT_VERSION}")

if(TOSAFUZZ_TESTS)
  add_executable(tosafuzz_survey survey.cpp)
  target_link_libraries(tosafuzz_survey PRIVATE tosafuzz_fuzz)
endif()

if(TOSAFUZZ_LIBFUZZER)
  add_library(parser_entries OBJECT parsers.cpp)
  target_link_libraries(parser_entries PUBLIC tosafuzz_fuzz)
  add_custom_target(fuzzers)
  foreach(parser tosa text npy tensor description finding summary settings declaration tflite network npz commands weights
                 fast_weights pipeline bench checkpoint dashboard history limits pickle pte c_array labels flexbuffer
                 samples crash_report system mlir)
    add_executable(fuzz_${parser} libfuzzer_main.cpp)
    target_compile_definitions(fuzz_${parser} PRIVATE TOSAFUZZ_PARSER=feed_${parser})
    target_link_libraries(fuzz_${parser} PRIVATE parser_entries)
    target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${parser})
  endforeach()
endif()

tosafuzz_tests(fuzz SOURCES ../parsers.cpp campaign_test.cpp nights_test.cpp parsers_test.cpp properties_test.cpp)
