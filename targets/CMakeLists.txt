tosafuzz_library(targets
  SOURCES build.cpp builtin.cpp external_tool.cpp function.cpp invocations.cpp oracle.cpp process.cpp refmodel.cpp
          target.cpp target_string.cpp workers.cpp
          command/command.cpp command/declaration.cpp
          mlir/diagnostics.cpp mlir/harness.cpp mlir/iree.cpp mlir/mlir.cpp mlir/pipeline.cpp mlir/tools.cpp
          runtime/compiled.cpp runtime/inputs.cpp runtime/runtime.cpp runtime/simulated.cpp
          tflm/tflm.cpp
          vela/driver.cpp vela/flags.cpp vela/messages.cpp vela/settings.cpp vela/support.cpp vela/vela.cpp
  USES compiler containers generators npu_sim
  PRIVATE nlohmann_json::nlohmann_json ${TOSAFUZZ_XXHASH})

tosafuzz_embed(targets tflm/server.py tflm_server.h kTflmServerScript)
tosafuzz_embed(targets vela/forker.py vela_forker.h kForkerScript)
tosafuzz_embed(targets vela/probe.py vela_probe.h kProbeScript)
tosafuzz_embed(targets vela/server.py vela_server.h kServerScript)

tosafuzz_embed(targets vela/shapes.json vela_shapes.h kVelaShapes)
tosafuzz_tests(targets SOURCES builtin_test.cpp command_test.cpp runtime_test.cpp vela_test.cpp workers_test.cpp)
