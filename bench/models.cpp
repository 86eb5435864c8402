#include "bench/models.h"

#include <algorithm>

#include "formats/file.h"
#include "frontends/sources/source.h"
#include "tosa/case.h"

namespace tosafuzz::bench {
namespace {

std::filesystem::path in_data(const Plan& plan, const std::filesystem::path& below) {
  std::filesystem::path path = plan.data / below;
  if (!formats::path_exists(path)) fail(kMissing, "{} is missing (see --data)", path.string());
  return path;
}

std::vector<tosa::Tensor> all_stored(const std::vector<std::optional<tosa::Tensor>>& stored, std::string_view role) {
  std::vector<tosa::Tensor> tensors;
  for (const std::optional<tosa::Tensor>& tensor : stored) {
    if (!tensor) fail(kMissing, "the case lacks {} {}", role, tensors.size());
    tensors.push_back(*tensor);
  }
  return tensors;
}

int64_t macs_of_node(const tosa::Graph& graph, const tosa::Node& node) {
  const tosa::Family family = info(node.op).family;
  if (family != tosa::Family::kConvolution && family != tosa::Family::kMatmul) return 0;
  const tosa::TensorType& input = graph.type(node.inputs[0]);
  const tosa::TensorType& weights = graph.type(node.inputs[1]);
  const tosa::TensorType& result = graph.type(node.output());
  if (family == tosa::Family::kMatmul) return result.size() * input.shape.back();
  // Each weight is used once for each pixel.
  const tosa::TensorType& pixels = node.op == tosa::Op::kTransposeConv2d ? input : result;
  return pixels.size() / pixels.shape.back() * weights.size();
}

}  // namespace

std::vector<std::string> model_names(const Plan& plan) {
  std::vector<std::string> names;
  std::error_code absent;
  for (const std::filesystem::directory_entry& entry :
       std::filesystem::directory_iterator(plan.data / "models", absent)) {
    if (formats::is_folder(entry)) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names.empty() ? std::vector{kMobileNet} : names;
}

Model read_model(const Plan& plan, const std::string& name) {
  const std::filesystem::path folder = in_data(plan, "models/" + name);
  frontends::Model stored = frontends::load_model(folder);
  Bytes file = std::move(stored.source.file);
  if (file.empty()) fail(kMissing, "the case has no .tosa file of version 1.0 or later");
  return {folder, std::move(file), std::move(stored.graph), all_stored(stored.inputs, "input"),
          all_stored(stored.expected, "expected output")};
}

Bytes read_original(const Plan& plan, const std::string& name) {
  return formats::read_file(in_data(plan, "tflite/" + name + "/model.tflite"));
}

Amount macs_of(const tosa::Graph& graph) {
  int64_t macs = 0;
  for (const tosa::Node& node : graph.nodes) macs += macs_of_node(graph, node);
  return {static_cast<double>(macs), "MAC"};
}

std::vector<ByteView> bytes_of(const std::vector<tosa::Tensor>& tensors) {
  std::vector<ByteView> views(tensors.size());
  std::ranges::transform(tensors, views.begin(), &tosa::Tensor::bytes);
  return views;
}

void expect_outputs(std::string_view whose, std::span<const Bytes> found, const std::vector<tosa::Tensor>& expected) {
  if (!std::ranges::equal(found, bytes_of(expected), std::ranges::equal)) {
    fail(kWrongResult, "the outputs of {} are not the expected ones", whose);
  }
}

void expect_outputs(const std::vector<tosa::Tensor>& found, const std::vector<tosa::Tensor>& expected) {
  if (found != expected) fail(kWrongResult, "tosafuzz's outputs are not the expected ones");
}

}  // namespace tosafuzz::bench
