// TensorFlow Lite as a source format.
#include <algorithm>

#include "formats/c_array.h"
#include "formats/file.h"
#include "frontends/sources/source.h"
#include "frontends/tflite.h"
#include "tosa/open_shapes.h"
#include "tosa/size.h"
#include "tosa/tensor_file.h"

namespace tosafuzz::frontends {
namespace {

namespace fs = std::filesystem;

bool has_npu_layer(const Network& network) {
  return std::ranges::any_of(network.layers, [](const Layer& layer) {
    return layer.custom_name == formats::tflite::kNpuOperator ||
           std::ranges::any_of(layer.subgraphs, [](const auto& inner) { return has_npu_layer(*inner); });
  });
}

Network read_original(ByteView file) {
  Network network = read_tflite(file);
  if (network.outputs.empty()) fail(ErrorKind::kBadInput, "the network has no output");
  if (has_npu_layer(network)) {
    fail(ErrorKind::kBadInput,
         "this TFLite model is already compiled for an Ethos-U; 'sim' and 'check --compiled' run those");
  }
  return network;
}

/// Returns whether they have another batch size than the file states, which every open input then gets.
bool read_inputs(const tosa::LoadOptions& options, Network& network, Model& model) {
  const std::vector<std::string>& files = options.inputs;
  if (files.size() > network.inputs.size()) {
    fail(ErrorKind::kBadInput, "--input is given {} times, but the model has {} inputs", files.size(),
         network.inputs.size());
  }
  model.inputs.resize(network.inputs.size());
  std::optional<int64_t> batch;
  bool differs = false;
  for (size_t i = 0; i < network.inputs.size(); ++i) {
    TensorInfo& input = network.tensors[network.inputs[i]];
    const bool is_open = input.has_open_batch && !input.shape.empty();
    if (i < files.size()) {
      tosa::TensorType type = tosa_type_of(input);
      if (is_open) type.shape.front() = options.takes_any_rank ? 1 : batch.value_or(tosa::kOpen);
      const tosa::Sign sign = input.type == kUint8 ? tosa::Sign::kUnsigned : tosa::Sign::kSigned;
      model.given.push_back(tosa::open_samples(files[i], {type, sign, input.quantization, options.takes_any_rank}));
      const tosa::Tensor& given = model.inputs[i].emplace(model.given.back().first());
      if (model.given.back().count) model.has_other_inputs = true;
      if (is_open) batch = given.shape().front();
    }
    if (!is_open) continue;
    const int64_t size = batch.value_or(std::max<int64_t>(input.shape.front(), 1));
    differs = std::exchange(input.shape.front(), size) != size || differs;
  }
  return differs;
}

/// A graph has fixed shapes, so an input that gives one has just one right value.
void settle_shape_inputs(const Network& network, Model& model) {
  for (const Layer& layer : network.layers) {
    const size_t operand = layer.kind == LayerKind::kTransposeConv ? 0
                           : layer.kind == LayerKind::kReshape     ? 1
                                                                   : SIZE_MAX;
    if (operand >= layer.inputs.size()) continue;
    const size_t index = std::ranges::find(network.inputs, layer.inputs[operand]) - network.inputs.begin();
    const Shape& shape = network.tensors[layer.outputs.front()].shape;
    const tosa::TensorType type{tosa::DType::kInt32, {std::ssize(shape)}};
    if (index == network.inputs.size() || tosa_type_of(network.tensors[network.inputs[index]]) != type) continue;
    const Shape given = model.inputs[index].value_or(tosa::Tensor::of(type, shape)).values();
    if (!std::ranges::equal(given, shape, [](int64_t a, int64_t b) { return a == b || a == -1; })) {
      fail({ErrorKind::kUnsupported, "a shape that changes at run time"},
           "input {} asks {} for the shape {}, but only the file's own, {}, is supported", index, name_of(layer),
           format_list(given), format_list(shape));
    }
    model.inputs[index] = tosa::Tensor::of(type, given);
  }
}

Model import_tflite(const fs::path& path, const tosa::LoadOptions& options, Rounding rounding) {
  Model model{{}, {&kTflite, formats::read_file_or_array(path), rounding}};
  Network network = with_context(path.string(), [&] { return read_original(model.source.file); });
  const bool has_other_batch = read_inputs(options, network, model);
  Lowered lowered = with_context(path.string(), [&] {
    return options.takes_part ? lower_known_part(network, rounding, &model.left_out) : lower(network, rounding);
  });
  with_context(path.string(), [&] { check_size(lowered.graph); });
  settle_shape_inputs(lowered.network, model);
  model.is_sized_by_inputs = has_other_batch;
  if (has_other_batch) model.source.file = write_tflite(lowered.network);
  for (const TensorId id : lowered.network.outputs) model.output_types.push_back(lowered.network.tensors[id].type);
  model.expected.resize(model.output_types.size());
  model.graph = std::move(lowered.graph);
  return model;
}

Listing list_layers(ByteView file) {
  const Network network = read_tflite(file);
  Listing listing{std::ssize(network.layers) - std::ranges::count(network.layers, LayerKind::kVarHandle, &Layer::kind),
                  describe(network)};
  for (const TensorId id : network.inputs) listing.inputs.push_back(network.tensors[id]);
  for (const TensorId id : network.outputs) listing.outputs.push_back(network.tensors[id]);
  return listing;
}

}  // namespace

const SourceFormat kTflite{.name = "tflite",
                           .file_name = "model.tflite",
                           .title = "a TensorFlow Lite model",
                           .authority = "those of TensorFlow Lite's reference kernels",
                           .operator_noun = "layers",
                           .has_unsigned_types = true,
                           .matches = formats::tflite::is_tflite,
                           .import = import_tflite,
                           .list = list_layers};

}  // namespace tosafuzz::frontends
