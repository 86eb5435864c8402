#include "frontends/lowering.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "formats/limits.h"
#include "frontends/lowering/site.h"
#include "tosa/size.h"

namespace tosafuzz::frontends {
namespace {

struct NamedRules {
  std::string_view name;
  Rules rules;
};

/// In the order of Rounding.
constexpr auto kRules = std::to_array<NamedRules>({
    {"vela", {.sigmoid_tables = SigmoidTables::kDouble, .rounds_sum_once = true}},
    {"litert",
     {.rounds_dense_once = true,
      .has_double_factors = true,
      .sigmoid_tables = SigmoidTables::kSingle,
      .adds_by_shifts = true}},
    {"tflm",
     {.has_double_factors = true,
      .sigmoid_tables = SigmoidTables::kFixedPoint,
      .has_single_softmax_tables = true,
      .relu6_only_clamps = true,
      .lacks_narrow_transpose_conv = true}},
});

struct Recipe {
  Results (*lower)(const Site&);
  /// Those that the main operand may have. None stands for any.
  std::vector<NumberType> types;
  /// Whether the results may have another type.
  bool converts = false;
  size_t main_operand = 0;
};

std::map<LayerKind, Recipe> make_recipes() {
  using enum LayerKind;
  const std::vector usual{kFloat32, kInt8, kUint8, kInt16};
  const std::vector numbers{kFloat32, kInt8, kUint8, kInt16, kInt32};
  return {
      {kConv, {lower_convolution, usual}},
      {kDepthwiseConv, {lower_convolution, usual}},
      {kTransposeConv, {lower_transpose_conv, usual, false, 2}},
      {kFullyConnected, {lower_fully_connected, usual}},
      {kBatchMatmul, {lower_batch_matmul, usual}},
      {kAveragePool, {lower_pool, usual}},
      {kMaxPool, {lower_pool, usual}},
      {kAdd, {lower_addition, numbers}},
      {kSub, {lower_addition, numbers}},
      {kMul, {lower_mul, numbers}},
      {kMaximum, {lower_extreme, numbers}},
      {kMinimum, {lower_extreme, numbers}},
      {kQuantize, {lower_quantize, numbers, true}},
      {kDequantize, {lower_dequantize, {kInt8, kUint8, kInt16, {'f', 2}}, true}},
      {kMean, {lower_reduction, numbers}},
      {kSum, {lower_reduction, numbers}},
      {kReduceMax, {lower_reduction, numbers}},
      {kReduceMin, {lower_reduction, numbers}},
      {kArgMax, {lower_arg_max, usual, true}},
      {kRelu, {lower_relu, usual}},
      {kRelu6, {lower_relu, usual}},
      {kReluN1To1, {lower_relu, usual}},
      {kLeakyRelu, {lower_leaky_relu, usual}},
      {kPrelu, {lower_prelu, usual}},
      {kLogistic, {lower_sigmoid, usual}},
      {kTanh, {lower_sigmoid, usual}},
      {kHardSwish, {lower_hard_swish, {kFloat32, kInt8, kUint8}}},
      {kSoftmax, {lower_softmax, usual, true}},
      {kResizeNearest, {lower_resize_nearest, numbers}},
      {kResizeBilinear, {lower_resize_bilinear, usual}},
      {kReshape, {lower_reshape}},
      {kSqueeze, {lower_squeeze}},
      {kExpandDims, {lower_expand_dims}},
      {kShape, {lower_shape, {}, true}},
      {kTranspose, {lower_transpose}},
      {kPad, {lower_pad, numbers}},
      {kPadV2, {lower_pad, numbers}},
      {kConcatenation, {lower_concatenation}},
      {kPack, {lower_pack}},
      {kUnpack, {lower_unpack}},
      {kSplit, {lower_split, {}, false, 1}},
      {kSplitV, {lower_split}},
      {kSlice, {lower_slice}},
      {kStridedSlice, {lower_strided_slice}},
  };
}

const Recipe& recipe_for(const Layer& layer) {
  static const std::map<LayerKind, Recipe> recipes = make_recipes();
  const auto found = recipes.find(layer.kind);
  if (found == recipes.end()) unsupported(name_of(layer));
  return found->second;
}

class Lowerer {
 public:
  Lowerer(Network& network, Rounding rounding)
      : network_(network),
        rules_(kRules.at(static_cast<size_t>(rounding)).rules),
        values_(network.tensors.size(), -1) {}

  tosa::Graph run() && {
    // The ends have first call on their names.
    std::vector<std::string> output_names;
    output_names.reserve(network_.outputs.size());
    std::ranges::for_each(network_.inputs, [&](TensorId id) { add_input(id); });
    for (const TensorId id : network_.outputs) output_names.push_back(e_.claim(network_.tensors[id].name));
    for (size_t i = 0; i < network_.layers.size(); ++i) add_layer(i);
    for (size_t i = 0; i < output_names.size(); ++i) add_output(network_.outputs[i], output_names[i]);
    const std::vector<bool> live = live_values(e_.graph);
    std::erase_if(e_.graph.nodes, [&](const tosa::Node& node) { return !is_live(node, live); });
    return std::move(e_.graph);
  }

 private:
  static void check_extent(const TensorInfo& tensor) {
    const tosa::TensorType type = tosa_type_of(tensor);
    if (type.size() == 0) unsupported("tensors without elements");
    with_context([&] { return fmt::format("'{}'", tensor.name); }, [&] { check_size(type); });
  }

  /// Between the bits of uint8 and how the graph holds it.
  ValueId flipped(ValueId x, bool from_unsigned) {
    return e_.add(
        Op::kRescale,
        {x, e_.list(DType::kInt32, {1 << 30}), e_.list(DType::kInt8, {30}),
         e_.list(DType::kInt8, {from_unsigned ? INT8_MIN : 0}), e_.list(DType::kInt8, {from_unsigned ? 0 : INT8_MIN})},
        DType::kInt8,
        {.rounding_mode = tosa::Rounding::kSingle,
         .scale32 = true,
         .input_unsigned = from_unsigned,
         .output_unsigned = !from_unsigned});
  }

  void define(TensorId id, ValueId value) {
    if (values_[id] >= 0 || network_.tensors[id].data) {
      fail(ErrorKind::kBadInput, "'{}' is given a value twice", network_.tensors[id].name);
    }
    values_[id] = value;
  }

  void add_input(TensorId id) {
    const TensorInfo& tensor = network_.tensors[id];
    check_extent(tensor);
    e_.stem = tensor.name;
    const ValueId value = e_.graph.add_value({e_.claim(tensor.name), tosa_type_of(tensor), std::nullopt});
    e_.graph.inputs.push_back(value);
    define(id, tensor.type == kUint8 ? flipped(value, true) : value);
  }

  ValueId value_of(TensorId id) {
    if (values_[id] >= 0) return values_[id];
    const TensorInfo& tensor = network_.tensors[id];
    check_extent(tensor);
    if (!tensor.data) fail(ErrorKind::kBadInput, "'{}' is used before it has a value", tensor.name);
    if (tensor.type != kUint8) return values_[id] = e_.graph.add_constant(from_bytes(tensor, *tensor.data));
    Bytes data = *tensor.data;
    for (uint8_t& byte : data) byte ^= 0x80;
    return values_[id] = e_.graph.add_constant(from_bytes(tensor, data));
  }

  Results results_of(const Layer& layer) {
    const Recipe& recipe = recipe_for(layer);
    const Site site{e_, network_, layer, rules_, [this](TensorId id) { return value_of(id); }};
    if (layer.outputs.empty()) fail(ErrorKind::kBadInput, "it has no result");
    const NumberType type = site.in(recipe.main_operand).type;
    if (!recipe.types.empty() && std::ranges::count(recipe.types, type) == 0) site.refuse("on " + name_of(type));
    if (!recipe.converts) site.expect_like_result(recipe.main_operand);
    e_.stem = site.out().name;
    Results results = recipe.lower(site);
    const auto is_like_first = [&](TensorId id) { return network_.tensors[id].type == site.out().type; };
    if (results.size() != layer.outputs.size() || !std::ranges::all_of(layer.outputs, is_like_first)) {
      fail(ErrorKind::kBadInput, "it must have {} results of one type", results.size());
    }
    return results;
  }

  void add_layer(size_t index) {
    const Layer& layer = network_.layers[index];
    const auto first_new = static_cast<ValueId>(e_.graph.values.size());
    const Result<Results> results = attempt([&] { return results_of(layer); });
    if (!results) {
      if (results.error().kind() == ErrorKind::kUnsupported) throw Error(results.error());
      fail(ErrorKind::kBadInput, "layer {} ({}): {}", index, name_of(layer), results.error().message());
    }
    for (size_t i = 0; i < results->size(); ++i) {
      const ValueId value = (*results)[i];
      TensorInfo& tensor = network_.tensors[layer.outputs[i]];
      define(layer.outputs[i], value);
      tensor.shape = e_.shape(value);
      if (value >= first_new && !e_.graph.is_constant(value)) e_.graph.values[value].name = e_.claim(tensor.name);
    }
  }

  void add_output(TensorId id, const std::string& name) {
    ValueId value = value_of(id);
    const tosa::Graph& graph = e_.graph;
    if (network_.tensors[id].type == kUint8) {
      value = flipped(value, false);
    } else if (graph.is_constant(value) || graph.is_output(value) || std::ranges::count(graph.inputs, value) > 0) {
      value = e_.unary(Op::kIdentity, value);
    }
    e_.graph.values[value].name = name;
    e_.graph.outputs.push_back(value);
  }

  Network& network_;
  const Rules& rules_;
  Emitter e_;
  std::vector<ValueId> values_;  // By tensor, or -1.
};

/// Tries each layer alone.
[[noreturn]] void refuse_all(const Network& network, Rounding rounding, const Error& first) {
  std::map<std::string, int> counts;
  for (size_t i = 0; i < network.layers.size(); ++i) {
    const Result<void> tried = attempt([&] {
      recipe_for(network.layers[i]);
      Network alone = part_of(network, {&i, 1}).network;
      Lowerer(alone, rounding).run();
    });
    if (!tried && tried.error().kind() == ErrorKind::kUnsupported) ++counts[tried.error().label()];
  }
  if (counts.empty() || first.label() == formats::kBeyondLimit.label) throw Error(first);
  std::vector<std::string> words;
  words.reserve(counts.size());
  for (const auto& [what, count] : counts) {
    words.push_back(count == 1 ? what : fmt::format("{} ({} times)", what, count));
  }
  fail({ErrorKind::kUnsupported, "TFLite operators that are not imported"}, "not supported: {}",
       fmt::format("{}", fmt::join(words, "; ")));
}

void check_ids(const Network& network) {
  const auto check = [&](const std::vector<TensorId>& ids, TensorId least) {
    for (const TensorId id : ids) {
      if (id < least || id >= std::ssize(network.tensors)) {
        fail(ErrorKind::kBadInput, "the network lacks tensor {}", id);
      }
    }
  };
  check(network.inputs, 0);
  check(network.outputs, 0);
  for (const Layer& layer : network.layers) {
    check(layer.inputs, kAbsent);
    check(layer.outputs, 0);
  }
  if (network.outputs.empty()) fail(ErrorKind::kBadInput, "the network has no output");
}

}  // namespace

std::string_view name_of(Rounding rounding) { return kRules.at(static_cast<size_t>(rounding)).name; }

Rounding rounding_named(std::string_view name) {
  for (const Rounding rounding : kRoundings) {
    if (name_of(rounding) == name) return rounding;
  }
  fail(ErrorKind::kBadInput, "the rounding is 'vela', 'litert' or 'tflm', not '{}'", name);
}

bool depends_on_rounding(LayerKind kind) {
  using enum LayerKind;
  constexpr std::array kKinds{kFullyConnected, kBatchMatmul, kAdd,       kSub,   kMul,      kSum,  kRelu,
                              kRelu6,          kReluN1To1,   kLeakyRelu, kPrelu, kLogistic, kTanh, kSoftmax};
  return std::ranges::count(kKinds, kind) > 0;
}

Lowered lower(Network network, Rounding rounding) {
  check_ids(network);
  Result<tosa::Graph> graph = attempt([&] { return Lowerer(network, rounding).run(); });
  if (!graph && graph.error().kind() == ErrorKind::kUnsupported) refuse_all(network, rounding, graph.error());
  return {std::move(network), value_or_throw(std::move(graph))};
}

}  // namespace tosafuzz::frontends
