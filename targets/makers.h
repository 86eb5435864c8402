#pragma once

#include <array>

#include "targets/target.h"

// A factory for each target. It takes the keys it knows, and throws kBadInput for a bad value or a missing program.
namespace tosafuzz::targets {

/// Makes the target that runs tosafuzz's own pipeline: write and read the graph, optimise, compile, write and read the
/// .tflite file, simulate. A graph that the compiler cannot take whole is run on the oracle after the optimiser.
TargetPtr make_builtin(TargetKeys& keys);

/// Makes the target that runs the oracle's plain path, to check the vector path that computes the expected values.
TargetPtr make_oracle(TargetKeys& keys);

/// Makes the target that runs Arm's TOSA reference model as an external program.
TargetPtr make_refmodel(TargetKeys& keys);

/// Makes the target that compiles with Arm's Vela, and runs the result on the simulator.
TargetPtr make_vela(TargetKeys& keys);

/// Makes the target that runs a TFLite model on TensorFlow Lite Micro's interpreter.
TargetPtr make_tflm(TargetKeys& keys);

/// Makes the target that rewrites and lowers the graph with LLVM's mlir-opt, and runs it with mlir-runner.
TargetPtr make_mlir(TargetKeys& keys);

/// Makes the target that compiles the graph with IREE for the host CPU, and runs it.
TargetPtr make_iree(TargetKeys& keys);

/// Makes the target that converts the graph with Arm's ML SDK for Vulkan, and runs it on that SDK's emulation layer.
TargetPtr make_vulkan(TargetKeys& keys);

/// Makes the target that runs a user's program, which reads a case folder and writes outputs or a compiled model there.
TargetPtr make_command(TargetKeys& keys);

/// Makes the `python` target, which calls a user's function. See function.h.
TargetPtr make_function(TargetKeys& keys);
/// Makes the target that simulates one compiled model, whatever the graph.
TargetPtr make_compiled(TargetKeys& keys);

struct Maker {
  std::string_view name;
  TargetPtr (*make)(TargetKeys& keys);
  bool is_external = false;  // Whether the target is an external tool that is looked for on the PATH.
};

inline constexpr auto kMakers = std::to_array<Maker>({
    {"builtin", make_builtin},
    {"oracle", make_oracle},
    {"refmodel", make_refmodel, true},
    {"vela", make_vela, true},
    {"tflm", make_tflm, true},
    {"mlir", make_mlir, true},
    {"iree", make_iree, true},
    {"vulkan", make_vulkan, true},
    {"command", make_command},
    {"python", make_function},
    {"compiled", make_compiled},
});

}  // namespace tosafuzz::targets
