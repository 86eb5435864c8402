tosafuzz_library(testing SOURCES property.cpp testing.cpp USES formats PRIVATE rapidcheck)
target_link_libraries(tosafuzz_testing PUBLIC GTest::gmock)
target_compile_definitions(tosafuzz_testing PRIVATE TOSAFUZZ_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

foreach(peer reference_model conformance vela)
  add_test(NAME peers.${peer} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/peers/run test_${peer}.py)
  set_tests_properties(peers.${peer} PROPERTIES LABELS peers SKIP_RETURN_CODE 77 TIMEOUT 1500
                                                ENVIRONMENT TOSAFUZZ_PROGRAM=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tosafuzz)
endforeach()
