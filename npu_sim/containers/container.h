#pragma once

#include <variant>

#include "frontends/network.h"
#include "npu_sim/isa/compiled_model.h"

// The file formats in which compilers deliver a model for an Ethos-U, and the one form that they are all read into.
namespace tosafuzz::npu_sim {

/// A step that runs a command stream. The ids are in the order of the model's own inputs and outputs.
struct NpuStep {
  size_t model = 0;  // An index into Executable::npu_models.
  std::vector<frontends::TensorId> inputs;
  std::vector<frontends::TensorId> outputs;
};

/// A step that the compiler has left to the CPU.
struct HostStep {
  size_t layer = 0;  // An index into the layers of Body::host.
};

/// The bytes of the arena that hold a tensor. The size is 0 for a tensor that the runtime keeps outside the arena.
struct ArenaPlace {
  int64_t offset = 0;
  int64_t size = 0;
};

/// IF, WHILE or CALL_ONCE, whose subgraphs may have NPU steps too.
struct CallStep {
  size_t layer = 0;
  std::vector<size_t> bodies;  // Indices into Executable::bodies, in the order of Layer::subgraphs.
};

/// A list of steps with its tensors.
struct Body {
  /// Every tensor, the ids of the inputs and outputs, and the layers of the steps that the CPU takes.
  frontends::Network host;
  std::vector<ArenaPlace> places;  // By tensor id.
  std::vector<std::variant<NpuStep, HostStep, CallStep>> steps;
};

/// It is the body that an invocation runs.
struct Executable : Body {
  /// Those that steps call.
  std::vector<Body> bodies;
  std::vector<CompiledModel> npu_models;
  /// The inputs and outputs as a user of the model sees them.
  std::vector<ArenaTensor> inputs;
  std::vector<ArenaTensor> outputs;
  /// False if the file has no names, so that only their order identifies the inputs and outputs.
  bool has_names = true;
  /// False if the types do not say which inputs are unsigned, as in a model that was compiled from TOSA.
  bool has_signs = false;
};

/// The layers that the CPU computes, in any body. Those that only keep state or call a subgraph do not count.
std::vector<const frontends::Layer*> cpu_layers(const Executable& executable);
/// Whether a stream names this region in any command.
bool names_region(ByteView payload, int region);

/// The executable whose only step is this model.
Executable executable_of(CompiledModel model);

struct Container {
  std::string_view extension;
  bool (*matches)(ByteView file);
  Executable (*read)(ByteView file);

  /// The name of a compiled model in a case folder.
  std::string file_name() const { return "compiled" + std::string(extension); }
};

extern const Container kTfliteContainer;
/// Vela's raw output, NAME_vela.npz. Its tensors have no names or types, and are taken as signed integers.
extern const Container kNpzContainer;
/// An ExecuTorch program. Its method "forward" is read, or its only one.
extern const Container kPteContainer;

std::span<const Container* const> all_containers();

/// The container that the file begins like, or null.
const Container* container_of(ByteView file);

/// Reads a file of any container. Throws kBadInput.
Executable read_executable(ByteView file);

}  // namespace tosafuzz::npu_sim
