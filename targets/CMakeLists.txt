tosafuzz_library(targets
  SOURCES builtin.cpp compiled.cpp function.cpp oracle.cpp peer.cpp process.cpp program.cpp refmodel.cpp target.cpp workers.cpp
          command/command.cpp command/declaration.cpp
          mlir/diagnostics.cpp mlir/harness.cpp mlir/iree.cpp mlir/memo.cpp mlir/mlir.cpp mlir/pipeline.cpp
          mlir/tools.cpp
          vela/driver.cpp vela/messages.cpp vela/settings.cpp vela/support.cpp vela/vela.cpp
  USES compiler generators npu_sim
  PRIVATE nlohmann_json::nlohmann_json)

foreach(script probe server)
  file(READ vela/${script}.py ${script})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS vela/${script}.py)
endforeach()
configure_file(vela/scripts.h.in generated/scripts.h @ONLY)
target_include_directories(tosafuzz_targets SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

tosafuzz_tests(targets SOURCES builtin_test.cpp command_test.cpp vela_test.cpp workers_test.cpp)
