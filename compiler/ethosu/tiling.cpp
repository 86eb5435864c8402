#include "compiler/ethosu/tiling.h"

#include <algorithm>

namespace tosafuzz::compiler {
namespace {

/// A stream has room for some more, but a graph that needs this many is better refused.
constexpr size_t kMaxSteps = 1 << 17;

enum Operand : uint8_t { kOfm, kIfm, kIfm2 };
enum Slot : uint8_t { kHeight, kWidth, kDepth, kLoop };
using PerOperand = std::array<int64_t, 3>;

struct Axis {
  int64_t size;
  PerOperand strides;
  Slot slot = kLoop;
};

/// Drops axes of size 1, and joins neighbours that every operand steps through evenly.
std::vector<Axis> merged_axes(const BoxOperation& op, bool keep_last) {
  std::vector<Axis> axes;
  for (size_t i = 0; i < op.box.size(); ++i) {
    const Axis axis{op.box[i], {op.ofm.strides[i], op.ifm.strides[i], op.ifm2 ? op.ifm2->strides[i] : 0}};
    const bool kept = keep_last && i + 1 == op.box.size();
    if (axis.size == 1 && !kept) continue;
    const auto follows = [&](int64_t outer, int64_t inner) { return outer == inner * axis.size; };
    if (!kept && !axes.empty() && axes.back().size * axis.size <= kMaxExtent &&
        std::ranges::equal(axes.back().strides, axis.strides, follows)) {
      axes.back() = {axes.back().size * axis.size, axis.strides};
    } else {
      axes.push_back(axis);
    }
  }
  return axes;
}

/// Depth must be contiguous, and only IFM2 can broadcast. The longest other axes become width and height, and what is
/// left takes one operation for each index.
void assign_slots(std::vector<Axis>& axes) {
  if (!axes.empty()) {
    const PerOperand& strides = axes.back().strides;
    if (strides[kOfm] == 1 && strides[kIfm] == 1 && strides[kIfm2] <= 1) axes.back().slot = kDepth;
  }
  std::vector<Axis*> free;
  for (Axis& axis : axes) {
    if (axis.slot == kLoop && axis.strides[kIfm] != 0) free.push_back(&axis);
  }
  std::ranges::stable_sort(free, std::greater(), &Axis::size);
  if (free.size() >= 2) std::min(free[0], free[1])->slot = kHeight;
  if (!free.empty()) (free.size() >= 2 ? std::max(free[0], free[1]) : free[0])->slot = kWidth;
}

class Tiler {
 public:
  Tiler(const BoxOperation& op, const Step& pattern, std::vector<Step>& steps)
      : op_(op), pattern_(pattern), steps_(steps) {}

  void cover(std::span<const Axis> axes, PerOperand offsets) {
    if (axes.empty()) return add_step(offsets);
    const Axis& axis = axes.front();
    const int64_t piece = axis.slot == kLoop ? 1 : kMaxExtent;
    for (int64_t first = 0; first < axis.size; first += piece) {
      if (axis.slot != kLoop) slots_[axis.slot] = {std::min(piece, axis.size - first), axis.strides};
      cover(axes.subspan(1), offsets);
      for (size_t operand = 0; operand < offsets.size(); ++operand) offsets[operand] += piece * axis.strides[operand];
    }
  }

 private:
  Map map(const View& view, Operand operand, int64_t offset) const {
    const auto size = [&](Slot slot) { return slots_[slot].strides[operand] == 0 ? 1 : slots_[slot].size; };
    Map result{view.buffer, view.element, {size(kHeight), size(kWidth), size(kDepth)}};
    const int64_t bytes = view.element.bytes;
    result.offset = (view.offset + offset) * bytes;
    // An axis of size 1 gets the stride that a dense map would have.
    result.stride_x = (size(kWidth) > 1 ? slots_[kWidth].strides[operand] : size(kDepth)) * bytes;
    result.stride_y = size(kHeight) > 1 ? slots_[kHeight].strides[operand] * bytes : size(kWidth) * result.stride_x;
    return result;
  }

  void add_step(const PerOperand& offsets) {
    if (steps_.size() >= kMaxSteps) unsupported("a graph that needs more than 2^17 NPU operations");
    Step& step = steps_.emplace_back(pattern_);
    step.ofm = map(op_.ofm, kOfm, offsets[kOfm]);
    step.ifm = map(op_.ifm, kIfm, offsets[kIfm]);
    if (op_.ifm2) step.ifm2 = map(*op_.ifm2, kIfm2, offsets[kIfm2]);
  }

  const BoxOperation& op_;
  const Step& pattern_;
  std::vector<Step>& steps_;
  std::array<Axis, 3> slots_{{{1, {}}, {1, {}}, {1, {}}}};
};

}  // namespace

void tile(const BoxOperation& operation, const Step& pattern, std::vector<Step>& steps) {
  std::vector<Axis> axes = merged_axes(operation, pattern.parameters >= 0);
  assign_slots(axes);
  Tiler(operation, pattern, steps).cover(axes, {});
}

}  // namespace tosafuzz::compiler
