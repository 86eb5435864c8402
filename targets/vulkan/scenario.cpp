#include "targets/vulkan/scenario.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "formats/file.h"
#include "formats/json.h"
#include "tosa/tensor_file.h"

namespace tosafuzz::targets::vulkan {
namespace {

/// The converter narrows int64 to int32 on purpose.
tosa::Tensor as_converted(const tosa::Tensor& input) {
  if (input.dtype() != tosa::DType::kInt64) return input;
  const auto [least, most] = range_of(input);
  if (!fits_signed(least, 32) || !fits_signed(most, 32)) {
    unsupported("int64 inputs that the model converter cuts to 32 bits");
  }
  return tosa::Tensor::of({tosa::DType::kInt32, input.shape()}, input.values());
}

}  // namespace

std::vector<std::filesystem::path> write_scenario(std::string_view given, const tosa::Graph& graph,
                                                  std::span<const tosa::Tensor> inputs,
                                                  const std::filesystem::path& folder, std::string_view stage) {
  std::vector<std::filesystem::path> outputs;
  nlohmann::json scenario = formats::parse_json(given);
  try {
    std::map<std::string, std::string> files;  // By the tensor's id.
    size_t next_input = 0;
    for (nlohmann::json& resource : scenario.at("resources")) {
      if (!resource.contains("tensor")) continue;
      nlohmann::json& tensor = resource["tensor"];
      const std::string file = folder / fmt::format("tensor_{}.npy", files.size());
      files[tensor.at("uid")] = tensor[tensor.contains("src") ? "src" : "dst"] = file;
      if (tensor.contains("src") && next_input++ < inputs.size()) {
        tosa::write_tensor(file, as_converted(inputs[next_input - 1]));
      }
    }
    if (next_input != inputs.size()) {
      fail({ErrorKind::kLostIo, stage}, "the converted model has {} inputs, expected {}", next_input, inputs.size());
    }
    // An output that is an input, or another output, has that one's binding. The template would bind two tensors there.
    nlohmann::json& bindings = scenario.at("commands").at(0).at("dispatch_graph").at("bindings");
    nlohmann::json distinct;
    std::map<int64_t, std::string> bound;
    for (size_t i = 0; i < bindings.size(); ++i) {
      const auto [first, is_new] = bound.try_emplace(bindings[i].at("id"), files[bindings[i].at("resource_ref")]);
      if (is_new) distinct.push_back(bindings[i]);
      if (i >= inputs.size()) outputs.emplace_back(first->second);
    }
    bindings = distinct;
  } catch (const nlohmann::json::exception& error) {
    fail({ErrorKind::kUnsupported, "a scenario of an unknown form"}, "vgf_dump's scenario is of an unknown form: {}",
         formats::without_code(error));
  }
  if (outputs.size() != graph.outputs.size()) {
    fail({ErrorKind::kLostIo, stage}, "the converted model has {} outputs, expected {}", outputs.size(),
         graph.outputs.size());
  }
  formats::write_file(folder / "scenario.json", as_bytes(formats::compact_text(scenario)));
  return outputs;
}

}  // namespace tosafuzz::targets::vulkan
