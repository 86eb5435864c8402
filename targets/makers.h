#pragma once

#include <array>

#include "targets/target.h"

// Every target, by the name that a target string gives it. A maker takes the options that it knows, and throws
// kBadInput for a wrong one or a program that cannot be found.
namespace tosafuzz::targets {

/// Our own pipeline: write and read the graph, optimise, compile, write and read the .tflite file, simulate. A graph
/// that the compiler cannot take whole is run on the oracle after the optimiser.
TargetPtr make_builtin(TargetKeys& keys);

/// The oracle's plain path. Expected values come from the vector path, so a campaign holds the two together.
TargetPtr make_oracle(TargetKeys& keys);

/// Arm's reference model, run as a program.
TargetPtr make_refmodel(TargetKeys& keys);

/// Arm's Vela compiles the graph, and the simulator runs the result.
TargetPtr make_vela(TargetKeys& keys);

/// TensorFlow Lite Micro's interpreter runs a TFLite model.
TargetPtr make_tflm(TargetKeys& keys);

/// LLVM's mlir-opt rewrites and lowers the graph, and mlir-runner runs it.
TargetPtr make_mlir(TargetKeys& keys);

/// IREE compiles the graph for this machine's processor, and runs it.
TargetPtr make_iree(TargetKeys& keys);

/// A user's own program, which reads a case folder and writes the outputs into it.
TargetPtr make_command(TargetKeys& keys);

/// A user's own function. See function.h.
TargetPtr make_function(TargetKeys& keys);

struct Maker {
  std::string_view name;
  TargetPtr (*make)(TargetKeys& keys);
  bool is_external = false;  // See external_tool_names().
};

inline constexpr auto kMakers = std::to_array<Maker>({
    {"builtin", make_builtin},
    {"oracle", make_oracle},
    {"refmodel", make_refmodel, true},
    {"vela", make_vela, true},
    {"tflm", make_tflm, true},
    {"mlir", make_mlir, true},
    {"iree", make_iree, true},
    {"command", make_command},
    {"python", make_function},
});

}  // namespace tosafuzz::targets
