#include "frontends/tflite.h"

#include <algorithm>
#include <deque>
#include <map>
#include <variant>

#include <set>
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
  int32_t first_subgraph = 0;
  int32_t second_subgraph = 0;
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

/// An LSTM stores this activation for its cell gate. In Options, that usual one counts as none.
constexpr auto kTanhActivation = Activation{4};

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
  const std::vector branches{field(0, &O::first_subgraph), field(1, &O::second_subgraph)};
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
         field(3, &O::has_asymmetric_inputs), field(4, &O::bias_type)}}},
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
      {kDiv, {29, {field(0, &O::activation)}}},
      {kReduceAll, reducer},
      {kReduceAny, reducer},
      {kGather, {23, {field(0, &O::axis), field(1, &O::batch_axes)}}},
      {kMirrorPad, {77, {field(0, &O::repeats_edge)}}},
      {kGelu, {116, {field(0, &O::is_approximate)}}},
      {kSvdf, {6, {field(0, &O::rank), field(1, &O::activation)}}},
      {kLstm, {71, {field(0, &O::activation), field(1, &O::cell_clip), field(3, &O::is_time_major)}}},
      {kIf, {92, branches}},
      {kWhile, {93, branches}},
      {kCallOnce, {103, {branches.front()}}},
      {kVarHandle, {111}},
      {kShape, {55, {field(0, &O::output_type)}}},
  };
}

const OptionTable& option_table(LayerKind kind) {
  static const std::map<LayerKind, OptionTable> tables = make_option_tables();
  static const OptionTable none;
  const auto found = tables.find(kind);
  return found != tables.end() ? found->second : none;
}

StoredOptions read_options(const tflite::Operator& op) {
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
  if (LayerKind{op.code} == LayerKind::kLstm) {
    options.activation = options.activation == kTanhActivation ? Activation::kNone : kTanhActivation;
  }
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
  if (layer.outputs.empty()) return {o};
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
  if (layer.kind == LayerKind::kLstm) stored.activation = kTanhActivation;
  return stored;
}

/// Makes a network of each subgraph, every time that an operator calls it.
class NetworkReader {
 public:
  explicit NetworkReader(const tflite::Model& model) : model_(model) {
    // Tensors can share a buffer, so a small file could otherwise unfold into any size.
    int64_t total = 0;
    for (const tflite::Subgraph& graph : model.subgraphs) {
      for (const tflite::Tensor& tensor : graph.tensors) {
        if (buffers_.try_emplace({tensor.data.data(), tensor.data.size()}).second) total += std::ssize(tensor.data);
      }
    }
    check_limit(formats::Limit::kMemory, total, formats::kBeyondLimit, "the constants are larger");
  }

  /// `handles` has, for each of the caller's operands, the variable of which it is a handle, or an empty name.
  Network read(int32_t index, const std::vector<std::string>& handles = {}, int64_t depth = 0) {
    if (index < 0 || index >= std::ssize(model_.subgraphs)) {
      fail(ErrorKind::kBadInput, "the model lacks subgraph {}", index);
    }
    check_limit(formats::Limit::kNesting, depth, ErrorKind::kBadInput, "subgraphs call each other in more");
    const tflite::Subgraph& graph = model_.subgraphs[index];
    if (depth > 0) unfolded_ += 1 + std::ssize(graph.operators) + std::ssize(graph.tensors);
    check_limit(formats::Limit::kOperators, unfolded_, ErrorKind::kBadInput, "the model's calls come to more");

    Network network{.inputs = graph.inputs, .outputs = graph.outputs};
    for (const tflite::Tensor& tensor : graph.tensors) {
      auto& data = buffers_[{tensor.data.data(), tensor.data.size()}];
      if (!data && !tensor.data.empty()) data = std::make_shared<Bytes>(tensor.data.begin(), tensor.data.end());
      const bool is_state = tensor.is_variable && tensor.type != kResource;
      network.tensors.push_back({tensor.name, tensor.type, tensor.shape, quantization_of(tensor), data,
                                 tensor.has_open_batch,
                                 is_state ? fmt::format("{}.{}", index, network.tensors.size()) : ""});
      if (is_state) network.tensors.back().data = nullptr;
    }
    for (size_t i = 0; i < network.inputs.size(); ++i) {
      TensorInfo& input = network.tensors[network.inputs[i]];
      input.data = nullptr;
      input.variable = i < handles.size() && is_handle(input) ? handles[i] : "";
    }
    for (const tflite::Operator& op : graph.operators) network.layers.push_back(read_layer(op, network, depth));
    return network;
  }

 private:
  Layer read_layer(const tflite::Operator& op, Network& network, int64_t depth) {
    Layer layer{LayerKind{op.code}, op.inputs,      op.outputs,
                read_options(op),   op.custom_name, {op.custom_options.begin(), op.custom_options.end()}};
    if (layer.kind == LayerKind::kVarHandle && !op.outputs.empty() && is_handle(network.tensors[op.outputs[0]])) {
      const std::string container = op.option_text(0);
      const std::string name = container + (container.empty() ? "" : "/") + op.option_text(1);
      network.tensors[op.outputs[0]].variable = name.empty() ? "unnamed" : name;
    }
    const std::vector<int32_t> called = subgraphs_of(op);
    if (called.empty()) return layer;

    // Which variable a handle names is settled here, so no call needs to pass one on.
    std::vector<std::string> handles;
    for (size_t k = layer.kind == LayerKind::kIf ? 1 : 0; k < op.inputs.size(); ++k) {
      handles.push_back(op.inputs[k] == kAbsent ? "" : network.tensors[op.inputs[k]].variable);
    }
    for (const int32_t index : called) {
      Network inner = read(index, handles, depth + 1);
      for (size_t k = 0; k < std::min(inner.outputs.size(), op.outputs.size()); ++k) {
        const TensorInfo& given = inner.tensors[inner.outputs[k]];
        TensorInfo& result = network.tensors[op.outputs[k]];
        if (!is_handle(given) || !is_handle(result)) continue;
        const std::string& before =
            layer.kind == LayerKind::kWhile && k < handles.size() ? handles[k] : result.variable;
        if (!before.empty() && before != given.variable) unsupported("a handle whose variable is chosen at run time");
        result.variable = given.variable;
      }
      drop_handles(inner, inner.inputs);
      drop_handles(inner, inner.outputs);
      layer.subgraphs.push_back(std::make_shared<Network>(std::move(inner)));
    }
    drop_handles(network, layer.inputs);
    drop_handles(network, layer.outputs);
    return layer;
  }

  static void drop_handles(const Network& network, std::vector<TensorId>& ids) {
    std::erase_if(ids, [&](TensorId id) { return id != kAbsent && is_handle(network.tensors[id]); });
  }

  const tflite::Model& model_;
  std::map<std::pair<const uint8_t*, size_t>, std::shared_ptr<const Bytes>> buffers_;
  int64_t unfolded_ = 0;
};

class NetworkWriter {
 public:
  Bytes write(const Network& network) && {
    add_subgraph(network);
    return tflite::write(model_);
  }

 private:
  /// Returns the subgraph's index.
  int32_t add_subgraph(const Network& network) {
    const auto index = static_cast<int32_t>(model_.subgraphs.size());
    model_.subgraphs.emplace_back();
    tflite::Subgraph graph{.inputs = network.inputs, .outputs = network.outputs};
    for (const TensorInfo& tensor : network.tensors) {
      graph.tensors.push_back({tensor.name, tensor.type, tensor.shape, tensor.data ? *tensor.data : ByteView(),
                               tensor.quantization, !tensor.variable.empty() && !is_handle(tensor)});
      int32_t& dimension = graph.tensors.back().quantization.dimension;
      if (dimension >= std::ssize(tensor.shape)) dimension = 0;
    }
    std::set<TensorId> made;
    for (const Layer& layer : network.layers) {
      for (const TensorId id : layer.inputs) {
        if (id == kAbsent || !is_handle(network.tensors[id]) || !made.insert(id).second) continue;
        graph.operators.push_back(operator_for(network, {LayerKind::kVarHandle, {}, {id}}));
      }
      made.insert(layer.outputs.begin(), layer.outputs.end());
      graph.operators.push_back(operator_for(network, layer));
      if (layer.kind == LayerKind::kLstm) add_intermediates(graph);
    }
    model_.subgraphs[index] = std::move(graph);
    return index;
  }

  tflite::Operator operator_for(const Network& network, const Layer& layer) {
    const OptionTable& table = option_table(layer.kind);
    StoredOptions& options = options_.emplace_back(stored_options(network, layer));
    if (!layer.subgraphs.empty()) options.first_subgraph = add_subgraph(*layer.subgraphs.front());
    if (layer.subgraphs.size() > 1) options.second_subgraph = add_subgraph(*layer.subgraphs.back());
    tflite::Operator op{.code = static_cast<int32_t>(layer.kind),
                        .custom_name = layer.custom_name,
                        .inputs = layer.inputs,
                        .outputs = layer.outputs,
                        .custom_options = layer.custom_options,
                        .options_tag = table.tag};
    if (table.has_list) op.list_to_write = options.list;
    if (layer.kind == LayerKind::kVarHandle) op.text_to_write = network.tensors[layer.outputs.front()].variable;
    for (const Field& each : table.fields) {
      if (each.member == field(0, &StoredOptions::bias_type).member && options.bias_type == 0) continue;
      op.options.resize(std::max(op.options.size(), each.slot + 1));
      op.options[each.slot] = std::visit(
          [&](auto member) {
            return ByteView(reinterpret_cast<const uint8_t*>(&(options.*member)), sizeof(options.*member));
          },
          each.member);
    }
    return op;
  }

  /// LiteRT and Vela want five on a quantised LSTM: one for each gate, and one with the quantisation of its result.
  static void add_intermediates(tflite::Subgraph& graph) {
    tflite::Operator& op = graph.operators.back();
    const tflite::Tensor result = graph.tensors[op.outputs.front()];
    for (int k = 0; k < 5 && result.type != kFloat32; ++k) {
      op.intermediates.push_back(static_cast<int32_t>(graph.tensors.size()));
      graph.tensors.push_back({fmt::format("{}.intermediate{}", result.name, k),
                               k < 4 ? kFloat32 : result.type,
                               {0},
                               {},
                               k < 4 ? Quantization() : result.quantization});
    }
  }

  tflite::Model model_{.description = "tosafuzz"};
  std::deque<StoredOptions> options_;  // The operators point into these.
};

}  // namespace

std::vector<int32_t> subgraphs_of(const tflite::Operator& op) {
  const auto kind = LayerKind{op.code};
  if (kind != LayerKind::kIf && kind != LayerKind::kWhile && kind != LayerKind::kCallOnce) return {};
  const StoredOptions options = read_options(op);
  if (kind == LayerKind::kCallOnce) return {options.first_subgraph};
  return {options.first_subgraph, options.second_subgraph};
}

Network network_of(const tflite::Model& model) { return NetworkReader(model).read(0); }

Bytes write_tflite(const Network& network) { return NetworkWriter().write(network); }

}  // namespace tosafuzz::frontends
