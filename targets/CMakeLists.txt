tosafuzz_library(targets
  SOURCES build.cpp builtin.cpp external_tool.cpp function.cpp invocations.cpp oracle.cpp process.cpp refmodel.cpp
          target.cpp target_string.cpp trials.cpp workers.cpp wrong_element.cpp
          command/command.cpp command/declaration.cpp
          evidence/collector.cpp evidence/crash_reports.cpp evidence/shared_log.cpp evidence/symbols.cpp
          fork_server/fork_server.cpp
          mlir/blame.cpp mlir/diagnostics.cpp mlir/harness.cpp mlir/iree.cpp mlir/lit_test.cpp mlir/mlir.cpp
          mlir/pipeline.cpp mlir/schedules.cpp mlir/tools.cpp
          runtime/compiled.cpp runtime/costs.cpp runtime/estimator.cpp runtime/inputs.cpp
          runtime/runtime.cpp runtime/simulated.cpp
          tflm/tflm.cpp
          vela/driver.cpp vela/flags.cpp vela/instrument.cpp vela/messages.cpp vela/settings.cpp vela/support.cpp
          vela/vela.cpp
          vulkan/installation.cpp vulkan/scenario.cpp vulkan/vulkan.cpp
  USES compiler containers generators timing
  PRIVATE nlohmann_json::nlohmann_json ${TOSAFUZZ_XXHASH})

# The library that makes a fork server of another program. It runs in that program, so no sanitizer may be built in.
add_library(tosafuzz_preload MODULE fork_server/preload.cpp)
set_target_properties(tosafuzz_preload PROPERTIES COMPILE_OPTIONS "-O1;-Wall;-Wextra;-fno-exceptions"
                                                  LINK_OPTIONS "-s;-Wl,--as-needed" COMPILE_DEFINITIONS "")
target_compile_options(tosafuzz_preload PRIVATE -Wno-missing-field-initializers -U_GLIBCXX_ASSERTIONS)
set(preload_header ${CMAKE_CURRENT_BINARY_DIR}/generated/preload_library.h)
add_custom_command(
  OUTPUT ${preload_header}
  COMMAND ${CMAKE_COMMAND} -DINPUT=$<TARGET_FILE:tosafuzz_preload> -DOUTPUT=${preload_header}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/fork_server/Embed.cmake
  DEPENDS tosafuzz_preload fork_server/Embed.cmake
  VERBATIM)
target_sources(tosafuzz_targets PRIVATE ${preload_header})

tosafuzz_embed(targets evidence/tosafuzz_evidence.c evidence_source.h kEvidenceSource)
tosafuzz_embed(targets tflm/server.py tflm_server.h kTflmServerScript)
tosafuzz_embed(targets vela/forker.py vela_forker.h kForkerScript)
tosafuzz_embed(targets vela/instrument.py vela_instrument.h kInstrumentScript)
tosafuzz_embed(targets vela/probe.py vela_probe.h kProbeScript)
tosafuzz_embed(targets vela/server.py vela_server.h kServerScript)

tosafuzz_embed(targets vela/shapes.json vela_shapes.h kVelaShapes)
tosafuzz_tests(targets SOURCES builtin_test.cpp command_test.cpp evidence_test.cpp fork_server_test.cpp runtime_test.cpp
                               vela_test.cpp workers_test.cpp)

# The built-in compiler as a program for the command target, instrumented as a user's would be.
if(TOSAFUZZ_TESTS AND NOT TOSAFUZZ_SANITIZE)
  get_target_property(compiler_sources tosafuzz_compiler SOURCES)
  list(TRANSFORM compiler_sources PREPEND ${PROJECT_SOURCE_DIR}/compiler/)
  add_library(instrumented_objects OBJECT ${compiler_sources} evidence/tosafuzz_evidence.c)
  set_source_files_properties(evidence/tosafuzz_evidence.c PROPERTIES LANGUAGE CXX SKIP_UNITY_BUILD_INCLUSION ON)
  set_target_properties(instrumented_objects PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(instrumented_objects PUBLIC -O0 -g1 -gdwarf-4 -fsanitize-coverage=trace-pc -UNDEBUG)
  target_link_libraries(instrumented_objects PUBLIC tosafuzz_compiler tosafuzz_containers)
  add_executable(tosafuzz_instrumented tests/instrumented_compiler.cpp)
  target_link_libraries(tosafuzz_instrumented PRIVATE instrumented_objects)
endif()
