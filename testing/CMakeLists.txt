tosafuzz_library(testing SOURCES property.cpp testing.cpp USES formats PRIVATE rapidcheck)
target_link_libraries(tosafuzz_testing PUBLIC GTest::gmock)
target_compile_definitions(tosafuzz_testing PRIVATE TOSAFUZZ_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

tosafuzz_tests(testing SOURCES layering_test.cpp)

foreach(peer reference_model conformance damage containers dashboard data_sets files instrumented manual mlir nightly
             operators profile state store targets tflite tflm trust vela_findings vela_rules vela_streams vela_target
             versions vulkan)
  tosafuzz_pytest(${peer} test_${peer}.py)
endforeach()
