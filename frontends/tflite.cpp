#include "frontends/tflite.h"

#include <algorithm>
#include <deque>
#include <map>
#include <variant>

#include "formats/error.h"
#include "formats/limits.h"

namespace tosafuzz::frontends {
namespace {

namespace tflite = formats::tflite;

/// A file also states some things that follow from the tensors.
struct StoredOptions : Options {
  int32_t depth_multiplier = 0;
  int32_t input_count = 0;
  int32_t output_count = 0;
  uint8_t output_type = 0;
  uint8_t bias_type = 0;
};

template <class... T>
using MemberOf = std::variant<T StoredOptions::*...>;

struct Field {
  size_t slot;
  MemberOf<Activation, Padding, int32_t, float, bool, uint8_t> member;
  uint8_t fallback = 0;  // Where the writer left it out.
};

template <class T, class Owner>
Field field(size_t slot, T Owner::* member, uint8_t fallback = 0) {
  return {slot, static_cast<T StoredOptions::*>(member), fallback};
}

struct OptionTable {
  uint8_t tag = 0;
  std::vector<Field> fields;
  bool has_list = false;  // In slot 0.
};

std::map<LayerKind, OptionTable> make_option_tables() {
  using enum LayerKind;
  using O = StoredOptions;
  const auto window = [](uint8_t tag, std::vector<Field> rest) {
    rest.insert(rest.end(), {field(0, &O::padding), field(1, &O::stride_x), field(2, &O::stride_y)});
    return OptionTable{tag, rest};
  };
  const OptionTable pool = window(5, {field(3, &O::kernel_x), field(4, &O::kernel_y), field(5, &O::activation)});
  const std::vector addition{field(0, &O::activation), field(1, &O::may_add_by_shifts, 1)};
  const OptionTable reducer{27, {field(0, &O::keeps_dimensions)}};
  return {
      {kConv, window(1, {field(3, &O::activation), field(4, &O::dilation_x, 1), field(5, &O::dilation_y, 1),
                         field(6, &O::bias_type)})},
      {kDepthwiseConv, window(2, {field(3, &O::depth_multiplier), field(4, &O::activation), field(5, &O::dilation_x, 1),
                                  field(6, &O::dilation_y, 1)})},
      {kTransposeConv, window(49, {field(3, &O::activation), field(4, &O::bias_type)})},
      {kAveragePool, pool},
      {kMaxPool, pool},
      {kFullyConnected,
       {8,
        {field(0, &O::activation), field(1, &O::has_shuffled_weights), field(2, &O::keeps_dimensions),
         field(4, &O::bias_type)}}},
      {kBatchMatmul, {101, {field(0, &O::transposes_first), field(1, &O::transposes_second)}}},
      {kSoftmax, {9, {field(0, &O::factor)}}},
      {kLeakyRelu, {75, {field(0, &O::factor)}}},
      {kConcatenation, {10, {field(0, &O::axis), field(1, &O::activation)}}},
      {kAdd, {11, addition}},
      {kSub, {28, addition}},
      {kMul, {21, {field(0, &O::activation)}}},
      {kResizeBilinear, {15, {field(2, &O::aligns_corners), field(3, &O::has_half_pixel_centres)}}},
      {kResizeNearest, {74, {field(0, &O::aligns_corners), field(1, &O::has_half_pixel_centres)}}},
      {kReshape, {17, {}, true}},
      {kSqueeze, {30, {}, true}},
      {kMean, reducer},
      {kSum, reducer},
      {kReduceMax, reducer},
      {kReduceMin, reducer},
      {kStridedSlice,
       {32,
        {field(0, &O::begin_mask), field(1, &O::end_mask), field(2, &O::ellipsis_mask), field(3, &O::new_axis_mask),
         field(4, &O::shrink_mask), field(5, &O::ends_are_offsets)}}},
      {kSplit, {35, {field(0, &O::output_count)}}},
      {kSplitV, {79, {field(0, &O::output_count)}}},
      {kPack, {59, {field(0, &O::input_count), field(1, &O::axis)}}},
      {kUnpack, {64, {field(0, &O::output_count), field(1, &O::axis)}}},
      {kArgMax, {40, {field(0, &O::output_type)}}},
      {kShape, {55, {field(0, &O::output_type)}}},
  };
}

const OptionTable& option_table(LayerKind kind) {
  static const std::map<LayerKind, OptionTable> tables = make_option_tables();
  static const OptionTable none;
  const auto found = tables.find(kind);
  return found != tables.end() ? found->second : none;
}

Options read_options(const tflite::Operator& op) {
  const OptionTable& table = option_table(LayerKind{op.code});
  StoredOptions options;
  // Without its table, the runtimes give an operator zeros for all options, and not the schema's defaults.
  const bool has_table = op.options_tag == table.tag;
  for (const Field& each : table.fields) {
    std::visit(
        [&]<class T>(T StoredOptions::* member) {
          using Stored = std::conditional_t<sizeof(T) == 1, uint8_t, T>;
          const ByteView bytes = has_table ? op.option(each.slot, sizeof(T)) : ByteView();
          options.*member = static_cast<T>(bytes.empty() ? static_cast<Stored>(has_table ? each.fallback : 0)
                                                         : load<Stored>(bytes.data()));
        },
        each.member);
  }
  if (options.padding > Padding::kValid) fail(ErrorKind::kBadInput, "an operator has an unknown kind of padding");
  if (table.has_list && has_table) options.list = op.option_list(0);
  options.has_32_bit_sums = options.bias_type == tflite::code_of(kInt32);
  return options;
}

/// As LiteRT reads it: zero points count only with scales, and there must be as many.
Quantization quantization_of(const tflite::Tensor& tensor) {
  const auto& [scales, zero_points, dimension] = tensor.quantization;
  if (scales.empty()) return {};
  if (scales.size() != zero_points.size()) {
    fail(ErrorKind::kBadInput, "'{}' has {} scales, but {} zero points", tensor.name, scales.size(),
         zero_points.size());
  }
  return tensor.quantization;
}

StoredOptions stored_options(const Network& network, const Layer& layer) {
  const Options& o = layer.options;
  if (o.padding == Padding::kExplicit || o.channels_first || o.counts_padding) {
    unsupported("NCHW, explicit padding or counted padding in a .tflite file");
  }
  const TensorInfo& result = network.tensors[layer.outputs.front()];
  StoredOptions stored{o,
                       0,
                       static_cast<int32_t>(layer.inputs.size()),
                       static_cast<int32_t>(layer.outputs.size()),
                       tflite::code_of(result.type),
                       o.has_32_bit_sums ? tflite::code_of(kInt32) : uint8_t{0}};
  if (layer.kind == LayerKind::kDepthwiseConv) {
    stored.depth_multiplier = static_cast<int32_t>(result.shape.back() / network.tensors[layer.inputs[0]].shape.back());
  }
  return stored;
}

}  // namespace

Network network_of(const tflite::Model& model) {
  Network network{.inputs = model.inputs, .outputs = model.outputs};
  // Tensors can share a buffer, so a small file could otherwise unfold into any size.
  std::map<std::pair<const uint8_t*, size_t>, std::shared_ptr<const Bytes>> buffers;
  int64_t total = 0;
  for (const tflite::Tensor& tensor : model.tensors) {
    if (buffers.try_emplace({tensor.data.data(), tensor.data.size()}).second) total += std::ssize(tensor.data);
  }
  check_limit(formats::Limit::kMemory, total, formats::kBeyondLimit, "the constants are larger");
  for (const tflite::Tensor& tensor : model.tensors) {
    auto& data = buffers[{tensor.data.data(), tensor.data.size()}];
    if (!data && !tensor.data.empty()) data = std::make_shared<Bytes>(tensor.data.begin(), tensor.data.end());
    network.tensors.push_back(
        {tensor.name, tensor.type, tensor.shape, quantization_of(tensor), data, tensor.has_open_batch});
  }
  for (const TensorId id : network.inputs) network.tensors[id].data = nullptr;
  for (const tflite::Operator& op : model.operators) {
    network.layers.push_back({LayerKind{op.code}, op.inputs, op.outputs, read_options(op), op.custom_name});
  }
  return network;
}

Bytes write_tflite(const Network& network) {
  tflite::Model model{.description = "tosafuzz", .inputs = network.inputs, .outputs = network.outputs};
  for (const TensorInfo& tensor : network.tensors) {
    model.tensors.push_back(
        {tensor.name, tensor.type, tensor.shape, tensor.data ? *tensor.data : ByteView(), tensor.quantization});
    int32_t& dimension = model.tensors.back().quantization.dimension;
    if (dimension >= std::ssize(tensor.shape)) dimension = 0;
  }
  std::deque<StoredOptions> all_options;  // The operators point into these.
  for (const Layer& layer : network.layers) {
    const OptionTable& table = option_table(layer.kind);
    const StoredOptions& options = all_options.emplace_back(stored_options(network, layer));
    tflite::Operator& op = model.operators.emplace_back();
    op = {.code = static_cast<int32_t>(layer.kind),
          .inputs = layer.inputs,
          .outputs = layer.outputs,
          .options_tag = table.tag};
    if (table.has_list) op.list_to_write = options.list;
    for (const Field& each : table.fields) {
      if (each.member == field(0, &StoredOptions::bias_type).member && options.bias_type == 0) continue;
      op.options.resize(std::max(op.options.size(), each.slot + 1));
      op.options[each.slot] = std::visit(
          [&](auto member) {
            return ByteView(reinterpret_cast<const uint8_t*>(&(options.*member)), sizeof(options.*member));
          },
          each.member);
    }
  }
  return tflite::write(model);
}

}  // namespace tosafuzz::frontends
