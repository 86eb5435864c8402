tosafuzz_library(testing SOURCES property.cpp testing.cpp USES formats PRIVATE rapidcheck)
target_link_libraries(tosafuzz_testing PUBLIC GTest::gmock)
target_compile_definitions(tosafuzz_testing PRIVATE TOSAFUZZ_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

foreach(peer reference_model conformance dashboard nightly targets tflite vela_findings vela_rules vela_streams vela_target
             versions)
  add_test(NAME peers.${peer} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/peers/run test_${peer}.py)
  # pytest's last line begins with the failures, so the expression matches only if there are none.
  set_tests_properties(peers.${peer} PROPERTIES
    LABELS peers TIMEOUT 1500 SKIP_RETURN_CODE 77 SKIP_REGULAR_EXPRESSION "\n[0-9]+ passed, [0-9]+ skipped"
    ENVIRONMENT TOSAFUZZ_PROGRAM=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tosafuzz)
endforeach()
