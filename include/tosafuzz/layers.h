#pragma once

#include <array>
#include <memory>
#include <string>

#include "tosafuzz/array.h"

// A network of layers, as frameworks describe a model. Layers mean what TensorFlow Lite's operators do.
// Case::from_layers() maps one to TOSA.
namespace tosafuzz::frontends {

inline constexpr NumberType kFloat32{'f', 4};
inline constexpr NumberType kInt8{'i', 1};
inline constexpr NumberType kUint8{'u', 1};
inline constexpr NumberType kInt16{'i', 2};
inline constexpr NumberType kInt32{'i', 4};
inline constexpr NumberType kInt64{'i', 8};
inline constexpr NumberType kBool{'b', 1};
/// The type of a resource variable's handle, which READ_VARIABLE and ASSIGN_VARIABLE take.
inline constexpr NumberType kResource{'R', 4};

/// An index into Network::tensors.
using TensorId = int32_t;
/// In place of an optional operand, such as a bias.
inline constexpr TensorId kAbsent = -1;

struct TensorInfo {
  std::string name;
  NumberType type = kFloat32;
  Shape shape;
  Quantization quantization;
  /// A constant's elements, little-endian and row-major.
  std::shared_ptr<const Bytes> data;
  bool has_open_batch = false;
  /// Names what lasts from one invocation to the next: the variable of a handle, or else this tensor's own elements,
  /// as for the state of an LSTM.
  std::string variable;

  /// These two throw kBadInput unless it has a usable quantisation, and kUnsupported if its channels differ in it.
  float scale() const;
  int64_t zero_point() const;
  /// Of a constant of integers.
  std::vector<int64_t> values() const;
};

/// A constant of integers, of which each keeps as many low bits as the type has.
TensorInfo constant_of(NumberType type, Shape shape, std::span<const int64_t> values, Quantization quantization = {});
TensorInfo constant_of(Shape shape, std::span<const float> values);

/// With TensorFlow Lite's codes. A file may hold others too.
enum class LayerKind : int32_t {  // NOLINT(performance-enum-size)
  kAdd = 0,
  kAveragePool = 1,
  kConcatenation = 2,
  kConv = 3,
  kDepthwiseConv = 4,
  kDequantize = 6,
  kFloor = 8,
  kFullyConnected = 9,
  kLogistic = 14,
  kMaxPool = 17,
  kMul = 18,
  kRelu = 19,
  kReluN1To1 = 20,
  kRelu6 = 21,
  kReshape = 22,
  kResizeBilinear = 23,
  kSoftmax = 25,
  kSvdf = 27,
  kTanh = 28,
  kCustom = 32,
  kPad = 34,
  kGather = 36,
  kBatchToSpace = 37,
  kSpaceToBatch = 38,
  kTranspose = 39,
  kMean = 40,
  kSub = 41,
  kDiv = 42,
  kSqueeze = 43,
  kLstm = 44,  // UNIDIRECTIONAL_SEQUENCE_LSTM
  kStridedSlice = 45,
  kExp = 47,
  kSplit = 49,
  kCast = 53,
  kPrelu = 54,
  kMaximum = 55,
  kArgMax = 56,
  kMinimum = 57,
  kLess = 58,
  kNeg = 59,
  kPadV2 = 60,
  kGreater = 61,
  kGreaterEqual = 62,
  kLessEqual = 63,
  kSelect = 64,
  kSlice = 65,
  kSin = 66,
  kTransposeConv = 67,
  kTile = 69,
  kExpandDims = 70,
  kEqual = 71,
  kNotEqual = 72,
  kLog = 73,
  kSum = 74,
  kSqrt = 75,
  kRsqrt = 76,
  kShape = 77,
  kReduceMax = 82,
  kPack = 83,
  kLogicalOr = 84,
  kLogicalAnd = 86,
  kLogicalNot = 87,
  kUnpack = 88,
  kReduceMin = 89,
  kFloorDiv = 90,
  kReduceAny = 91,
  kSquare = 92,
  kResizeNearest = 97,
  kLeakyRelu = 98,
  kSquaredDifference = 99,
  kMirrorPad = 100,
  kAbs = 101,
  kSplitV = 102,
  kCeil = 104,
  kReverse = 105,
  kGatherNd = 107,
  kCos = 108,
  kElu = 111,
  kQuantize = 114,
  kHardSwish = 117,
  kIf = 118,
  kWhile = 119,
  kScatterNd = 122,
  kSelectV2 = 123,
  kBatchMatmul = 126,
  kCallOnce = 129,
  kReduceAll = 140,
  kVarHandle = 142,
  kReadVariable = 143,
  kAssignVariable = 144,
  kGelu = 150,
  kRelu0To1 = 152,
};

enum class Padding : uint8_t { kSame, kValid, kExplicit };
enum class Activation : uint8_t { kNone, kRelu, kReluN1To1, kRelu6 };

/// The options of all layers. Each reads those that concern it.
struct Options {
  Activation activation = Activation::kNone;
  Padding padding = Padding::kValid;
  int32_t stride_y = 1;
  int32_t stride_x = 1;
  int32_t dilation_y = 1;
  int32_t dilation_x = 1;
  int32_t kernel_y = 1;  // Of a pool.
  int32_t kernel_x = 1;
  int32_t axis = 0;
  float factor = 1;  // SOFTMAX's beta, or LEAKY_RELU's alpha.
  bool keeps_dimensions = false;
  bool aligns_corners = false;
  bool has_half_pixel_centres = false;
  bool transposes_first = false;
  bool transposes_second = false;
  bool has_shuffled_weights = false;
  bool may_add_by_shifts = false;  // For int16, if every scale is a power of two.
  bool ends_are_offsets = false;
  int32_t begin_mask = 0;
  int32_t end_mask = 0;
  int32_t ellipsis_mask = 0;
  int32_t new_axis_mask = 0;
  int32_t shrink_mask = 0;
  /// SQUEEZE's axes, or the shape of a RESHAPE without a second operand.
  std::vector<int32_t> list;

  // A .tflite file cannot hold the rest.

  /// For Padding::kExplicit: top, bottom, left, right.
  std::array<int32_t, 4> pads{};
  /// Images are NCHW, and the weights of a full or transposed convolution OIHW; in place of NHWC and OHWI.
  bool channels_first = false;
  /// An average divides by its whole kernel.
  bool counts_padding = false;

  /// An int16 layer without biases scales its sums as it would with int32 biases. A .tflite file does hold this.
  bool has_32_bit_sums = false;

  // A .tflite file holds these too.

  int32_t batch_axes = 0;  // Of GATHER.
  int32_t rank = 1;        // Of SVDF: the filters that are added up for each result.
  float cell_clip = 0;     // Of an LSTM, or 0 for none.
  bool is_time_major = false;
  bool repeats_edge = false;    // MIRROR_PAD's mode SYMMETRIC.
  bool is_approximate = false;  // GELU by way of tanh.
  /// A float layer with int8 weights quantises its input with a zero point.
  bool has_asymmetric_inputs = false;

  bool operator==(const Options&) const = default;
};

struct Network;

struct Layer {
  LayerKind kind = LayerKind::kAdd;
  std::vector<TensorId> inputs;  // In TensorFlow Lite's order.
  std::vector<TensorId> outputs;
  Options options;
  std::string custom_name;
  Bytes custom_options;
  /// IF's two branches, WHILE's condition and body, or what CALL_ONCE runs.
  std::vector<std::shared_ptr<const Network>> subgraphs;
};

/// Its layers are in an order in which they can run.
struct Network {
  std::vector<TensorInfo> tensors;
  std::vector<Layer> layers;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
};

/// Builds of TensorFlow Lite round some operators differently.
enum class Rounding : uint8_t {
  kVela,    // As Vela, and TensorFlow Lite up to 2.19.
  kLitert,  // As the reference kernels of LiteRT 2.4.
  kTflm,    // As the reference kernels of TensorFlow Lite Micro, which runs the CPU's operators on a board.
};

/// Puts a network together, layer by layer. Each call checks its layer and works out its shapes. If that throws, no
/// layer is added.
///
/// `result` gives a result's name and quantisation. Its type is the input's, and so is its quantisation if it has none.
/// A name that is missing or taken is replaced with a new one.
class LayerBuilder {
 public:
  struct Naming {
    std::string name;
    Quantization quantization;
  };

  TensorId input(TensorInfo tensor);
  /// See constant_of().
  TensorId constant(TensorInfo tensor);
  /// A handle, or a tensor of state. Its `variable` must be set.
  TensorId variable(TensorInfo tensor);
  void output(TensorId id);

  TensorId addition(TensorId a, TensorId b, const Options& options = {}, Naming result = {});
  /// Without a bias, that is kAbsent, each channel's is 0.
  TensorId conv2d(TensorId image, TensorId weights, TensorId bias, const Options& options = {}, Naming result = {});
  TensorId transpose_conv2d(TensorId image, TensorId weights, TensorId bias, const Options& options = {},
                            Naming result = {});
  TensorId max_pool(TensorId image, const Options& options, std::string name = {});
  TensorId average_pool(TensorId image, const Options& options, std::string name = {});
  /// One size may be -1.
  TensorId reshape(TensorId x, const Shape& shape, std::string name = {});
  TensorId slice(TensorId x, const Shape& start, const Shape& size, std::string name = {});

  /// Any layer, with TensorFlow Lite's operands. Of each result, all but the shape is given. READ_VARIABLE needs that
  /// too.
  std::vector<TensorId> add(LayerKind kind, std::vector<TensorId> operands, const Options& options,
                            std::vector<TensorInfo> results, std::vector<Network> subgraphs = {});
  /// An int32 constant of rank 1, for such a layer.
  TensorId list(const Shape& values);

  const TensorInfo& tensor(TensorId id) const;
  const Network& network() const { return network_; }

 private:
  TensorId declare(TensorInfo tensor);
  TensorId add_like(TensorId source, LayerKind kind, std::vector<TensorId> operands, const Options& options,
                    Naming result);

  Network network_;
};

}  // namespace tosafuzz::frontends
