#pragma once

#include <array>
#include <optional>
#include <vector>

#include "npu_sim/isa/npu.h"
#include "npu_sim/isa/u55_commands.h"
#include "npu_sim/isa/u55_weights.h"
#include "tosa/graph.h"
#include "tosa/window.h"

// A graph as a list of NPU operations on buffers, and the three stages that make and consume it.
namespace tosafuzz::compiler {

namespace u55 = npu_sim::u55;
using npu_sim::Extent;

/// The greatest height, width or depth of a feature map.
inline constexpr int64_t kMaxExtent = 65536;
inline constexpr int64_t kMaxPad = 127;
inline constexpr int64_t kMaxWeights = 1 << 24;
/// A depthwise convolution with a multiplier becomes full ones, each on this many input channels.
inline constexpr int64_t kMultiplierGroup = 16;
/// Buffers, weight streams and tables begin on multiples of this.
inline constexpr int64_t kAlignment = 16;

using BufferId = int32_t;

struct Buffer {
  int64_t size = 0;
  bool is_constant = false;
  int64_t address = 0;  // In its region. Allocation sets it for scratch buffers.
};

struct Element {
  int bytes = 1;
  bool is_signed = true;
  int64_t zero_point = 0;
};

/// An NHWC feature map within a buffer. Offset and strides are in bytes.
struct Map {
  BufferId buffer = 0;
  Element element;
  Extent extent;
  int64_t offset = 0;
  int64_t stride_y = 0;
  int64_t stride_x = 0;
};

/// What an operation reads besides feature maps. Operations that are parts of one operator share it.
struct Parameters {
  std::vector<int16_t> weights;  // [OFM depth][height][width][IFM depth, or 1]; empty for a pool.
  std::vector<npu_sim::ScaleRecord> records;
};

/// One NPU operation.
struct Step {
  npu_sim::Code code = npu_sim::Code::kPool;
  u55::PoolMode pool = u55::PoolMode::kAverage;
  u55::ElementwiseMode elementwise{};
  Map ifm;
  std::optional<Map> ifm2;  // An axis of size 1 is broadcast.
  bool swap_operands = false;
  Map ofm;
  std::array<tosa::WindowAxis, 2> window;
  int parameters = -1;  // Index into Program::parameters, or -1 to use the global scale.
  int64_t scale = 1;
  int64_t shift = 0;
  u55::Rounding rounding = u55::Rounding::kNatural;
  tosa::ValueRange clamp{INT32_MIN, INT32_MAX};  // Emission narrows it to the OFM's type.
  std::optional<BufferId> table;
};

struct Program {
  std::vector<Buffer> buffers;
  Bytes constants;
  std::vector<Parameters> parameters;
  std::vector<Step> steps;
  std::vector<BufferId> inputs;
  std::vector<BufferId> outputs;

  /// Appends to the constant region and returns the address.
  int64_t add_constant_bytes(ByteView bytes) {
    const int64_t address = std::ssize(constants);
    constants.insert(constants.end(), bytes.begin(), bytes.end());
    constants.resize(round_up(std::ssize(constants), kAlignment));
    return address;
  }
};

/// For each value, the RESCALE or CLAMP that the NPU applies to it within a convolution, or null. Other fusion marks
/// are ignored.
std::vector<const tosa::Node*> fused_users(const tosa::Graph& graph);

/// The graph must pass check_support().
Program lower(const tosa::Graph& graph);

/// Gives each scratch buffer an address, sharing memory between those that are not needed at the same time. Returns the
/// size of the scratch region.
int64_t allocate(Program& program);

/// Returns the commands, and adds the encoded weights and scales to the program's constants.
Bytes emit(Program& program, const npu_sim::Npu& npu);

}  // namespace tosafuzz::compiler
