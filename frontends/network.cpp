#include "frontends/network.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "formats/error.h"
#include "tosa/size.h"

namespace tosafuzz::frontends {
namespace {

/// By code, from 0.
constexpr std::string_view kLayerNames =
    "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP FLOOR "
    "FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION "
    "LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH "
    "CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER "
    "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE "
    "BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM "
    "ARG_MAX MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE "
    "TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK "
    "LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL "
    "FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL "
    "REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND "
    "HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM "
    "BATCH_MATMUL PLACEHOLDER CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS HASHTABLE "
    "HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE "
    "ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU "
    "DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 "
    "UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT";

void check_width(NumberType type) {
  if (type.size < 1 || type.size > 8) fail(ErrorKind::kBadInput, "an element has 1 to 8 bytes, not {}", type.size);
}

void check_count(const Shape& shape, size_t count) {
  if (std::cmp_equal(element_count(shape), count)) return;
  fail(ErrorKind::kBadInput, "a constant of shape {} cannot have {} values", format_list(shape), count);
}

void check_size(const TensorInfo& tensor, ByteView bytes) {
  check_width(tensor.type);
  const int64_t size = element_count(tensor.shape) * tensor.type.size;
  if (std::ssize(bytes) >= size) return;
  fail(ErrorKind::kBadInput, "'{}' takes {} bytes, but only {} are there", tensor.name, size, bytes.size());
}

std::vector<int64_t> integers_in(const TensorInfo& tensor, ByteView bytes) {
  check_size(tensor, bytes);
  std::vector<int64_t> values(element_count(tensor.shape));
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t bits = load_le(&bytes[i * tensor.type.size], tensor.type.size);
    values[i] = tensor.type.kind == 'i' ? sign_extend(bits, 8 * tensor.type.size) : static_cast<int64_t>(bits);
  }
  return values;
}

std::string describe_tensor(const TensorInfo& tensor) {
  const auto& [scales, zero_points, dimension] = tensor.quantization;
  std::string text = name_of(tensor.type) + format_list(tensor.shape);
  if (tensor.data && tensor.type == kInt32 && scales.empty() && element_count(tensor.shape) <= 12) {
    return text + "=" + format_list(tensor.values());
  }
  if (scales.size() == 1) text += fmt::format(" scale {}", scales[0]);
  if (scales.size() > 1) text += " per channel";
  if (!zero_points.empty() && zero_points[0] != 0) text += fmt::format(" zero {}", zero_points[0]);
  return text;
}

/// Those that are not as they start.
std::string describe_options(const Options& o) {
  constexpr std::array kActivations{"", " relu", " relu-1-to-1", " relu6"};
  const auto activation = static_cast<size_t>(o.activation);
  std::string text = activation < kActivations.size() ? kActivations.at(activation) : " another activation";
  const auto add = [&](bool differs, const std::string& words) { text += differs ? " " + words : ""; };
  const auto add_pair = [&](std::string_view name, int32_t y, int32_t x) {
    add(y != 1 || x != 1, fmt::format("{}={}x{}", name, y, x));
  };
  add(o.padding == Padding::kSame, "same");
  add(o.padding == Padding::kExplicit, fmt::format("pads={}", fmt::join(o.pads, ",")));
  add_pair("kernel", o.kernel_y, o.kernel_x);
  add_pair("stride", o.stride_y, o.stride_x);
  add_pair("dilation", o.dilation_y, o.dilation_x);
  add(o.axis != 0, fmt::format("axis={}", o.axis));
  add(o.factor != 1, fmt::format("factor={}", o.factor));
  const std::array masks{o.begin_mask, o.end_mask, o.ellipsis_mask, o.new_axis_mask, o.shrink_mask};
  add(masks != decltype(masks){}, fmt::format("masks={}", fmt::join(masks, ",")));
  add(!o.list.empty(), fmt::format("[{}]", fmt::join(o.list, ",")));
  add(o.keeps_dimensions, "keep-dims");
  add(o.aligns_corners, "align-corners");
  add(o.has_half_pixel_centres, "half-pixel");
  add(o.transposes_first, "adj-x");
  add(o.transposes_second, "adj-y");
  add(o.batch_axes != 0, fmt::format("batch-dims={}", o.batch_axes));
  add(o.rank != 1, fmt::format("rank={}", o.rank));
  add(o.cell_clip != 0, fmt::format("cell-clip={}", o.cell_clip));
  add(o.is_time_major, "time-major");
  add(o.repeats_edge, "symmetric");
  add(o.is_approximate, "approximate");
  add(o.channels_first, "nchw");
  add(o.counts_padding, "counts-padding");
  return text;
}

}  // namespace

float TensorInfo::scale() const {
  if (quantization.scales.empty()) fail(ErrorKind::kBadInput, "'{}' has no scale", name);
  if (std::ranges::adjacent_find(quantization.scales, std::not_equal_to()) != quantization.scales.end()) {
    unsupported("a scale for each channel of a tensor that is no layer's weights");
  }
  const float value = quantization.scales.front();
  if (!std::isfinite(value) || value <= 0) fail(ErrorKind::kBadInput, "'{}' has a scale of {}", name, value);
  return value;
}

int64_t TensorInfo::zero_point() const {
  if (std::ranges::adjacent_find(quantization.zero_points, std::not_equal_to()) != quantization.zero_points.end()) {
    unsupported("a zero point for each channel");
  }
  const int64_t value = quantization.zero_points.empty() ? 0 : quantization.zero_points.front();
  if (type == kUint8 ? value < 0 || value > UINT8_MAX : !fits_signed(value, 8 * std::clamp(type.size, 1, 4))) {
    fail(ErrorKind::kBadInput, "'{}' has a zero point of {}, which {} does not hold", name, value, name_of(type));
  }
  return value;
}

std::vector<int64_t> TensorInfo::values() const {
  if (!data || (type.kind != 'i' && type.kind != 'u')) {
    fail(ErrorKind::kBadInput, "'{}' is no constant of integers", name);
  }
  return integers_in(*this, *data);
}

TensorInfo constant_of(NumberType type, Shape shape, std::span<const int64_t> values, Quantization quantization) {
  check_width(type);
  check_count(shape, values.size());
  Bytes data;
  for (const int64_t value : values) append_le(data, value, type.size);
  return {{}, type, std::move(shape), std::move(quantization), std::make_shared<Bytes>(std::move(data))};
}

TensorInfo constant_of(Shape shape, std::span<const float> values) {
  check_count(shape, values.size());
  Bytes data;
  for (const float value : values) append_le(data, std::bit_cast<uint32_t>(value), 4);
  return {{}, kFloat32, std::move(shape), {}, std::make_shared<Bytes>(std::move(data))};
}

std::string name_of(const Layer& layer) {
  if (layer.kind == LayerKind::kCustom) return fmt::format("CUSTOM '{}'", layer.custom_name);
  int32_t code = 0;
  for (const auto word : std::views::split(kLayerNames, ' ')) {
    if (code++ == static_cast<int32_t>(layer.kind)) return {word.begin(), word.end()};
  }
  return fmt::format("operator {}", static_cast<int32_t>(layer.kind));
}

bool has_state(const Network& network, const Layer& layer) {
  const auto lasts = [&](TensorId id) { return id != kAbsent && !network.tensors[id].variable.empty(); };
  const auto holds_state = [](const std::shared_ptr<const Network>& inner) {
    return std::ranges::any_of(inner->layers, [&](const Layer& each) { return has_state(*inner, each); });
  };
  return std::ranges::any_of(layer.inputs, lasts) || std::ranges::any_of(layer.subgraphs, holds_state);
}

std::string variable_name(const TensorInfo& tensor) {
  if (tensor.variable.empty()) fail(ErrorKind::kBadInput, "'{}' is the handle of no variable", tensor.name);
  return (is_handle(tensor) ? "resource/" : "state/") + tensor.variable;
}

Bytes initial_bytes(const TensorInfo& tensor) {
  check_size(tosa_type_of(tensor));
  const bool is_offset = tensor.type == kInt8 || tensor.type == kUint8;
  return Bytes(element_count(tensor.shape) * tensor.type.size,
               static_cast<uint8_t>(is_offset ? tensor.zero_point() : 0));
}

std::string describe(const Network& network) {
  const auto list = [&](const std::vector<TensorId>& ids, bool with_types) {
    std::vector<std::string> words;
    for (const TensorId id : ids) {
      const TensorInfo* tensor = id == kAbsent ? nullptr : &network.tensors[id];
      words.push_back(tensor == nullptr    ? "none"
                      : tensor->data       ? "const " + describe_tensor(*tensor)
                      : is_handle(*tensor) ? "variable " + printable(tensor->variable)
                      : !tensor->variable.empty()
                          ? "state " + describe_tensor(*tensor)
                          : printable(tensor->name) + (with_types ? ": " + describe_tensor(*tensor) : ""));
    }
    return fmt::format("{}", fmt::join(words, ", "));
  };
  std::string text;
  for (const TensorId id : network.inputs) text += fmt::format("input {}\n", list({id}, true));
  for (const Layer& layer : network.layers) {
    text += fmt::format("{}{}{}({}){}\n", list(layer.outputs, true), layer.outputs.empty() ? "" : " = ",
                        printable(name_of(layer)), list(layer.inputs, false), describe_options(layer.options));
    for (const std::shared_ptr<const Network>& inner : layer.subgraphs) {
      const std::string lines = describe(*inner);
      for (const auto line : std::views::split(lines, '\n')) {
        if (!line.empty()) text += fmt::format("  {}\n", std::string_view(line));
      }
    }
  }
  return network.outputs.empty() ? text : text + fmt::format("output {}\n", list(network.outputs, false));
}

Part part_of(const Network& network, std::span<const size_t> layers) {
  Part part;
  std::map<TensorId, TensorId> ids{{kAbsent, kAbsent}};
  const auto take = [&](TensorId& id, bool is_operand) {
    const auto [place, is_new] = ids.emplace(id, part.origins.size());
    if (is_new) {
      part.origins.push_back(id);
      part.network.tensors.push_back(network.tensors[id]);
      if (is_operand && is_flowing(network.tensors[id])) part.network.inputs.push_back(place->second);
    }
    id = place->second;
  };
  std::set<TensorId> read;
  for (const size_t index : layers) {
    Layer& layer = part.network.layers.emplace_back(network.layers[index]);
    for (TensorId& id : layer.inputs) take(id, true);
    for (TensorId& id : layer.outputs) take(id, false);
    read.insert(layer.inputs.begin(), layer.inputs.end());
  }
  for (const Layer& layer : part.network.layers) {
    std::ranges::copy_if(layer.outputs, std::back_inserter(part.network.outputs), [&](TensorId id) {
      if (is_handle(part.network.tensors[id])) return false;
      return !read.contains(id) || std::ranges::count(network.outputs, part.origins[id]) > 0;
    });
  }
  return part;
}

tosa::TensorType tosa_type_of(const TensorInfo& tensor) {
  using tosa::DType;
  if (tensor.type == kUint8) return {DType::kInt8, tensor.shape};
  if (tensor.type == kInt64) return {DType::kInt32, tensor.shape};
  for (const DType dtype : {DType::kBool, DType::kInt8, DType::kInt16, DType::kInt32, DType::kFp16, DType::kFp32}) {
    if (info(dtype).storage == tensor.type) return {dtype, tensor.shape};
  }
  unsupported(tensor.type == formats::tflite::kOtherType ? "tensors that are sparse, packed or no numbers"
                                                         : name_of(tensor.type) + " tensors");
}

tosa::Tensor held(const TensorInfo& tensor, const tosa::Tensor& value) {
  if (tensor.type != kUint8) return value;
  Bytes data(value.bytes().begin(), value.bytes().end());
  for (uint8_t& byte : data) byte ^= 0x80;
  return tosa::Tensor::from_storage(value.type(), data);
}

tosa::Tensor from_bytes(const TensorInfo& tensor, ByteView bytes) {
  const tosa::TensorType type = tosa_type_of(tensor);
  check_size(tensor, bytes);
  if (tensor.type != kInt64) return tosa::Tensor::from_storage(type, bytes.first(type.storage_bytes()));
  const std::vector<int64_t> values = integers_in(tensor, bytes);
  if (!std::ranges::all_of(values, [](int64_t value) { return fits_signed(value, 32); })) {
    unsupported("int64 values beyond 32 bits");
  }
  return tosa::Tensor::of(type, values);
}

Bytes to_bytes(NumberType type, const tosa::Tensor& value) {
  if (type.size == storage_size(value.dtype())) return {value.bytes().begin(), value.bytes().end()};
  Bytes bytes;
  for (int64_t i = 0; i < value.size(); ++i) append_le(bytes, value[i], type.size);
  return bytes;
}

}  // namespace tosafuzz::frontends
