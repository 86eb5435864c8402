#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "tosafuzz/array.h"
#include "tosafuzz/error.h"
#include "tosafuzz/layers.h"

// The library: cases, the oracle and the simulator. Everything throws tosafuzz::Error, and may be called from several
// threads at once. Arrays have the element types of Arm's .npy files; an input may also be integers of
// another width that fit, or of the same width, which keep their bits. The inner namespaces are internal.
namespace tosafuzz {

// See layers.h.
using frontends::Activation;
using frontends::constant_of;
using frontends::kAbsent;
using frontends::kBool;
using frontends::kFloat32;
using frontends::kInt16;
using frontends::kInt32;
using frontends::kInt64;
using frontends::kInt8;
using frontends::kResource;
using frontends::kUint8;
using frontends::Layer;
using frontends::LayerBuilder;
using frontends::LayerKind;
using frontends::Network;
using frontends::Padding;
using frontends::Rounding;
using frontends::TensorId;
using frontends::TensorInfo;
using LayerOptions = frontends::Options;

/// Such as "0.1.0".
std::string version();

/// Decides a generated case, as the options of `tosafuzz gen` do.
struct Recipe {
  uint64_t seed = 0;
  uint64_t number = 0;
  std::string profile = "int";
  std::vector<std::string> extensions = {};  // None means the profile's usual ones.
  std::vector<std::string> operators = {};   // None means all.
  int max_operators = 50;
};

/// As the options of `tosafuzz run`.
struct LoadOptions {
  uint64_t seed = 0;
  std::string layout = {};              // For a .tosa file that could have several.
  Rounding rounding = Rounding::kVela;  // For a .tflite file.
};

namespace api {
struct CaseState;
}

/// A TOSA graph with a value for each input. It never changes, and copies are cheap.
class Case {
 public:
  static Case generate(const Recipe& recipe);
  /// A case folder, a .tosa or .tflite file, or a graph as text. Inputs that it lacks are drawn from the seed, as for
  /// the next two.
  static Case load(const std::filesystem::path& path, const LoadOptions& options = {});
  static Case from_text(std::string_view text, uint64_t seed = 0);
  static Case from_layers(const Network& network, uint64_t seed = 0, Rounding rounding = Rounding::kVela);

  Case with_inputs(std::vector<Array> inputs) const;

  std::vector<Array> inputs() const;
  /// The outputs that its folder holds for these inputs, and otherwise the oracle's.
  std::vector<Array> expected() const;
  /// The oracle's outputs. The graph is verified and its weights are laid out once, for all cases that share it.
  std::vector<Array> run(int threads = 1) const;

  /// Such as "CONV2D", in their order, without those of subgraphs.
  std::vector<std::string> operators() const;
  std::string text() const;
  std::string mlir() const;
  /// A .tosa file.
  Bytes tosa() const;
  /// A .tflite file from the built-in compiler, for a U55 or U65.
  Bytes compile(std::string_view npu = "ethos-u55-128") const;
  /// Writes a case folder. A graph that is invalid or unpredictable gets no expected outputs.
  void save(const std::filesystem::path& folder) const;

 private:
  friend api::CaseState;
  explicit Case(std::shared_ptr<const api::CaseState> state) : state_(std::move(state)) {}

  std::shared_ptr<const api::CaseState> state_;
};

/// A rule of the NPU that a stream breaks.
struct Hazard {
  std::string rule;
  std::string message;
  /// If not, it rests on a rule that no independent result confirms.
  bool is_certain = true;
};

struct Simulation {
  std::vector<Array> outputs;
  std::vector<Hazard> hazards;
};

/// Runs a .tflite, .npz or .pte file that was compiled for an Ethos-U. `seed` decides the noise in unwritten memory.
Simulation simulate(ByteView compiled, std::vector<Array> inputs, uint64_t seed = 0);

}  // namespace tosafuzz
