#include "npu_sim/window.h"

#include <algorithm>

namespace tosafuzz::npu_sim {
namespace {

struct AxisRegisters {
  Code kernel_m1, pad_before, pad_after;
  Field stride_low, stride_high, dilate;
};

constexpr AxisRegisters kRows{Code::kKernelHeightM1, Code::kIfmPadTop,    Code::kIfmPadBottom,
                              field::kStrideYLow,    field::kStrideYHigh, field::kDilateY};
constexpr AxisRegisters kColumns{Code::kKernelWidthM1, Code::kIfmPadLeft,   Code::kIfmPadRight,
                                 field::kStrideXLow,   field::kStrideXHigh, field::kDilateX};

WindowAxis decode_axis(const Registers& registers, const AxisRegisters& names, int64_t outputs) {
  const uint32_t bits = registers.parameter(Code::kKernelStride);
  const int64_t extent = registers.size(names.kernel_m1);
  WindowAxis axis{.outputs = outputs,
                  .stride = 1 + names.stride_low.get(bits) + 2 * names.stride_high.get(bits),
                  .dilation = 1 + names.dilate.get(bits),
                  .pad_before = registers.parameter(names.pad_before),
                  .pad_after = registers.parameter(names.pad_after)};
  // Vela's Python core allows any stride along an axis on which the window never steps.
  if (axis.stride > kMaxStride && outputs > 1) bad_stream(Rule::kWindow, "has a stride of {}", axis.stride);
  if (axis.pad_before > 127 || axis.pad_after > 255) bad_stream(Rule::kWindow, "the padding does not fit its register");
  axis.kernel = (extent - 1) / axis.dilation + 1;
  axis.input = (outputs - 1) * axis.stride + extent - axis.pad_before - axis.pad_after;
  if (axis.input < 0) not_modelled("padding that is larger than all that the kernel covers");
  return axis;
}

}  // namespace

WindowAxis part_of(const WindowAxis& whole, Interval outputs, Interval& inputs) {
  inputs = {0, whole.input};
  if (outputs.size() == whole.outputs) return whole;
  const int64_t start = outputs.first * whole.stride - whole.pad_before;
  const int64_t span = (outputs.size() - 1) * whole.stride + whole.dilated_kernel();
  inputs = {std::clamp<int64_t>(start, 0, whole.input), std::clamp<int64_t>(start + span, 0, whole.input)};
  WindowAxis part = whole;
  part.outputs = outputs.size();
  part.input = inputs.size();
  part.pad_before = std::clamp<int64_t>(-start, 0, span);
  part.pad_after = span - part.pad_before - part.input;
  return part;
}

Extent Window::ifm_extent(int64_t depth) const {
  const int64_t factor = upscale == Upscale::kNone ? 1 : 2;
  return {divide_up(rows.input, factor), divide_up(columns.input, factor), depth};
}

WindowOffsets::WindowOffsets(const Window& window, int64_t row_size, int64_t depth) {
  const auto grid = [&](int64_t height, int64_t width, int64_t step_y, int64_t step_x) {
    std::vector<int64_t> offsets(height * width);
    for (int64_t y = 0; y < height; ++y) {
      for (int64_t x = 0; x < width; ++x) offsets[y * width + x] = y * step_y * row_size + x * step_x * depth;
    }
    return offsets;
  };
  origins = grid(window.rows.outputs, window.columns.outputs, window.rows.stride, window.columns.stride);
  taps = grid(window.rows.kernel, window.columns.kernel, window.rows.dilation, window.columns.dilation);
}

Window decode_window(const Machine& machine, const Extent& ofm) {
  const Registers& registers = machine.registers;
  Window window{decode_axis(registers, kRows, ofm.height), decode_axis(registers, kColumns, ofm.width)};
  const uint32_t upscale = registers.parameter(Code::kIfmUpscale);
  if (upscale > static_cast<uint32_t>(Upscale::kZeros)) bad_stream("IFM_UPSCALE has the reserved value {}", upscale);
  window.upscale = static_cast<Upscale>(upscale);
  return window;
}

Window elementwise_window(const Extent& operand, const Extent& ofm) {
  const auto axis = [](int64_t input, int64_t outputs) {
    return WindowAxis{.outputs = outputs, .input = input, .stride = input == outputs ? 1 : 0};
  };
  return {axis(operand.height, ofm.height), axis(operand.width, ofm.width)};
}

std::vector<Interval> touched(const WindowAxis& axis, Upscale upscale, Interval outputs, Interval taps) {
  const auto position = [&](int64_t output, int64_t tap) {
    return output * axis.stride + tap * axis.dilation - axis.pad_before;
  };
  const int64_t first = std::max<int64_t>(position(outputs.first, taps.first), 0);
  const int64_t end = std::min(position(outputs.end - 1, taps.end - 1) + 1, axis.input);
  if (first >= end) return {};
  if (upscale == Upscale::kNone && axis.dilation == 1 && axis.stride <= taps.end - taps.first) return {{first, end}};

  std::vector<bool> used(end - first);
  for (int64_t output = outputs.first; output < outputs.end; ++output) {
    for (int64_t tap = taps.first; tap < taps.end; ++tap) {
      if (const int64_t at = position(output, tap); at >= first && at < end) used[at - first] = true;
    }
  }
  std::vector<Interval> intervals;
  for (int64_t at = first; at < end; ++at) {
    if (!used[at - first] || (upscale == Upscale::kZeros && at % 2 != 0)) continue;
    const int64_t stored = upscale == Upscale::kNone ? at : at / 2;
    if (intervals.empty() || intervals.back().end < stored) intervals.push_back({stored, stored});
    intervals.back().end = stored + 1;
  }
  return intervals;
}

std::string describe(const Window& window) {
  const auto& [rows, columns, upscale] = window;
  return fmt::format("kernel {}x{} stride {}x{} dilation {}x{} pad [{},{},{},{}]{}", rows.kernel, columns.kernel,
                     rows.stride, columns.stride, rows.dilation, columns.dilation, rows.pad_before, rows.pad_after,
                     columns.pad_before, columns.pad_after,
                     upscale == Upscale::kNone      ? ""
                     : upscale == Upscale::kNearest ? " upscale nearest"
                                                    : " upscale zeros");
}

}  // namespace tosafuzz::npu_sim
