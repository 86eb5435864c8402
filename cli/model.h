#pragma once

#include "cli/commands.h"
#include "frontends/sources/source.h"

namespace tosafuzz::cli {

/// A verified MODEL, with a value for every input: from --input, from the case, or from --seed.
struct Model {
  frontends::Model stored;
  /// If `is_data_set`, these are only the first invocation's. A case's own inputs may be stacks.
  std::vector<tosa::Tensor> inputs;
  /// Whether these are the inputs that the case's expected outputs belong to.
  bool has_own_inputs = false;
  /// The indices of those from --seed.
  std::vector<size_t> drawn;
  tosa::DataSet data;
  /// Whether the invocations are to be gone through one by one, from `data`.
  bool is_data_set = false;

  /// The outputs as arrays of the source format's own types.
  std::vector<Array> arrays_of(std::span<const tosa::Tensor> outputs) const;
  /// That of the first output, which --labels judges.
  Quantization score_quantization() const;
};

/// A target gets the model's own file, and may get only the part before an operator that cannot be imported.
enum class Use : uint8_t { kOnOracle, kOnTarget };
Model load_model(const Arguments& arguments, Use use);

/// The model with these inputs and the oracle's outputs.
triage::TestCase test_of(const Model& model, std::vector<tosa::Tensor> inputs);

/// `device` is the NPU of --npu, if any. A compiler that is told no other builds for it.
targets::TargetPtr target_for(const std::string& text, const npu_sim::Npu* device);

/// Lists the cases at or below a path, and the other .tflite and .tosa files there.
std::vector<std::filesystem::path> models_under(const std::filesystem::path& path);

frontends::Rounding rounding_of(const Arguments& arguments, frontends::Rounding usual = frontends::Rounding::kVela);
tosa::Level level_of(const Arguments& arguments);
/// Passes a doubt about the file's layout on to the user.
tosa::Graph graph_of(tosa::Reading reading);

}  // namespace tosafuzz::cli
