find_library(TOSAFUZZ_XXHASH xxhash REQUIRED)
tosafuzz_library(fuzz SOURCES campaign.cpp conform.cpp coverage.cpp groups.cpp known.cpp replay.cpp summary.cpp trial.cpp
  USES triage PRIVATE ${TOSAFUZZ_XXHASH})

if(TOSAFUZZ_LIBFUZZER)
  add_library(parser_entries OBJECT parsers.cpp)
  target_link_libraries(parser_entries PUBLIC tosafuzz_fuzz)
  foreach(parser tosa text npy tensor description finding tflite network npz commands weights fast_weights pipeline)
    add_executable(fuzz_${parser} libfuzzer_main.cpp)
    target_compile_definitions(fuzz_${parser} PRIVATE TOSAFUZZ_PARSER=feed_${parser})
    target_link_libraries(fuzz_${parser} PRIVATE parser_entries)
    target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()

tosafuzz_tests(fuzz SOURCES ../parsers.cpp campaign_test.cpp parsers_test.cpp properties_test.cpp)
