#include <algorithm>

#include "npu_sim/u85/stages.h"

namespace tosafuzz::npu_sim::u85 {
namespace {

/// One output position along an axis: `weight` of `parts` from the second input, and the rest from the first.
struct Sample {
  int64_t first;
  int64_t second;
  int64_t weight;
  int64_t parts;
};

std::vector<Sample> samples(const ResizeAxis& axis, int64_t outputs, int64_t input, bool nearest) {
  std::vector<Sample> list;
  list.reserve(outputs);
  for (int64_t output = 0; output < outputs; ++output) {
    const int64_t position = output * axis.step + axis.offset;
    const int64_t fraction = (position % axis.parts + axis.parts) % axis.parts;
    const auto at = [&](int64_t next) {
      return std::clamp<int64_t>((position - fraction) / axis.parts + next, 0, input - 1);
    };
    if (nearest) {
      const int64_t chosen = at(2 * fraction >= axis.parts ? 1 : 0);
      list.push_back({chosen, chosen, 0, 1});
    } else {
      list.push_back({at(0), at(fraction > 0 ? 1 : 0), fraction, axis.parts});
    }
  }
  return list;
}

std::vector<Interval> needed(std::span<const Sample> list) {
  std::vector<Interval> intervals;
  for (const Sample& sample : list) {
    if (intervals.empty() || intervals.back().end < sample.first) intervals.push_back({sample.first, 0});
    intervals.back().end = std::max(intervals.back().end, sample.second + 1);
  }
  return intervals;
}

/// The samples of some outputs, counted from the first input that they take. `inputs` is set to all that they take.
std::vector<Sample> part_of(std::span<const Sample> all, Interval outputs, Interval& inputs) {
  std::vector<Sample> some(all.begin() + outputs.first, all.begin() + outputs.end);
  inputs = {std::ranges::min(some, {}, &Sample::first).first, std::ranges::max(some, {}, &Sample::second).second + 1};
  for (Sample& sample : some) {
    sample.first -= inputs.first;
    sample.second -= inputs.first;
  }
  return some;
}

std::vector<int64_t> interpolate(std::span<const int32_t> input, const Extent& ifm, std::span<const Sample> rows,
                                 std::span<const Sample> columns) {
  std::vector<int64_t> values;
  values.reserve(rows.size() * columns.size() * ifm.depth);
  for (const Sample& y : rows) {
    for (const Sample& x : columns) {
      for (int64_t c = 0; c < ifm.depth; ++c) {
        const auto along = [&](int64_t row) {
          return input[(row * ifm.width + x.first) * ifm.depth + c] * (x.parts - x.weight) +
                 input[(row * ifm.width + x.second) * ifm.depth + c] * x.weight;
        };
        values.push_back((along(y.first) * (y.parts - y.weight) + along(y.second) * y.weight) << 16);
      }
    }
  }
  return values;
}

}  // namespace

Compute resize(Machine& machine, const Operation& op, const Bands& bands) {
  machine.rely_on(Rule::kU85Resize);
  // Vela 4.2 replicates a single pixel, which no choice of positions can change.
  if (op.resize == ResizeMode::kReplicate && op.ifm->extent.height * op.ifm->extent.width > 1) {
    not_modelled("RESIZE in replicate mode of more than one pixel");
  }
  if (op.ifm->zero_point != 0) not_modelled("RESIZE with an IFM zero point");
  if (op.ifm->bytes > 2) bad_stream(Rule::kU85InputTypes, "this operation cannot take {}-bit input", op.ifm->bits());
  if (std::max(op.rows.parts, op.columns.parts) > 2048) bad_stream(Rule::kU85ResizeLimits, "its n is above 2048");
  const Extent& ifm = op.ifm->extent;
  const bool nearest = op.resize != ResizeMode::kBilinear;
  const std::vector<Sample> rows = samples(op.rows, op.extent.height, ifm.height, nearest);
  const std::vector<Sample> columns = samples(op.columns, op.extent.width, ifm.width, nearest);
  const Selection selection{needed(rows), needed(columns), {0, ifm.depth}};
  return [rows, columns, input = Input(machine, *op.ifm, bands, &selection)](const Box& band) {
    Box box = band;
    const std::vector<Sample> own_rows = part_of(rows, band[0], box[0]);
    const std::vector<Sample> own_columns = part_of(columns, band[1], box[1]);
    return interpolate(input.values<int32_t>(box), extent_of(box), own_rows, own_columns);
  };
}

}  // namespace tosafuzz::npu_sim::u85
