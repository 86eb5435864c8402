#include "triage/graphs/data.h"

#include <algorithm>

#include "generators/data.h"
#include "triage/graphs/refit.h"

namespace tosafuzz::triage {
namespace {

using generators::amplitude;
using generators::bits_in;
using tosa::DType;
using tosa::Node;
using tosa::Op;
using tosa::Tensor;
using tosa::ValueId;
using tosa::ValueRange;

/// Gives a RESCALE new shifts, so that its largest input roughly fills the result's type.
void tune_rescale(Draft& draft, Node& node) {
  const tosa::Attributes& a = node.attributes;
  const Tensor& x = draft.values[node.inputs[0]];
  const int64_t zero_point = draft.values[node.inputs[3]][0];
  const ValueRange range = range_of(x);
  const int in_bits =
      a.input_unsigned ? info(x.dtype()).bits : bits_in(amplitude({range.min - zero_point, range.max - zero_point}));
  const int out_bits = std::min(info(draft.graph.type(node.output()).dtype).bits, 24);
  Shape shifts = draft.values[node.inputs[1]].values();
  for (int64_t& each : shifts) each = std::clamp(in_bits + bits_in(each) - out_bits, a.scale32 ? in_bits + 1 : 2, 62);
  node.inputs[2] = draft.add_constant(Tensor::of(draft.graph.type(node.inputs[2]), shifts));
}

void tune_clamp(const Draft& draft, Node& node) {
  const auto [min, max] = range_of(draft.values[node.inputs[0]]);
  node.attributes.min_val = {min + (max - min) / 4};
  node.attributes.max_val = {max - (max - min) / 4};
}

/// What an input or constant is used for. If it has several uses, the one latest in this list counts.
enum class Usage : uint8_t { kData, kWeights, kMultiplier, kDivisor, kBounded, kUniqueIndices, kSetting };

Usage usage_of(const Node& node, size_t k) {
  const tosa::OperandInfo& operand = info(node.op).operand(k);
  // With other operands, a loop might never end.
  if (node.op == Op::kWhileLoop) return Usage::kSetting;
  switch (k == 1 ? node.op : Op::kConst) {
    case Op::kRescale: return Usage::kMultiplier;
    case Op::kTable: return Usage::kWeights;
    case Op::kIntdiv: return Usage::kDivisor;
    case Op::kScatter: return Usage::kUniqueIndices;
    case Op::kGather:
    case Op::kArithmeticRightShift:
    case Op::kLogicalLeftShift:
    case Op::kLogicalRightShift: return Usage::kBounded;
    default: return operand.is_constant ? Usage::kSetting : k < data_operands(node) ? Usage::kData : Usage::kWeights;
  }
}

std::vector<Usage> usages_in(const tosa::Graph& graph) {
  std::vector<Usage> usages(graph.values.size());
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    for (size_t k = 0; k < node->inputs.size(); ++k) {
      const bool passes_on = k == 0 && (node->op == Op::kReshape || node->op == Op::kTranspose);
      Usage& usage = usages[node->inputs[k]];
      usage = std::max(usage, passes_on ? usages[node->output()] : usage_of(*node, k));
    }
  }
  return usages;
}

/// A range that reveals only the rough magnitude of a tensor's values: a power of two.
ValueRange rounded_range(const Tensor& tensor) {
  const ValueRange seen = generators::value_range(tensor);
  if (info(tensor.dtype()).is_float) return {seen.min < 0 ? -4 : 0, 4};
  const ValueRange full = generators::full_range(tensor.dtype());
  const int bits = std::max(bits_in(std::max({-seen.min - 1, seen.max, int64_t{1}})), 3);
  const int64_t limit = int64_t{1} << bits;
  return {std::max(-limit, full.min), std::min(limit - 1, full.max)};
}

Tensor drawn(const Tensor& old, Usage usage, uint64_t seed, bool rounded) {
  const ValueRange range = rounded && usage != Usage::kBounded ? rounded_range(old) : generators::value_range(old);
  Shape values = generators::uniform_tensor(seed, old.type(), range).values();
  formats::Noise noise(seed);
  for (int64_t i = 0; i < old.size(); ++i) {
    if (usage == Usage::kDivisor && (values[i] == 0 || values[i] == -1)) values[i] = 1;
    if (usage == Usage::kUniqueIndices) values[i] = i % old.shape().back();
    if (usage == Usage::kMultiplier) {
      const int64_t top = int64_t{1} << bits_in(old[i]) >> 1;
      values[i] = top + (top > 1 ? static_cast<int64_t>(noise.below(top)) : 0);
    }
    // Differences between neighbouring entries of an int16 table must fit in 16 bits.
    if (usage == Usage::kWeights && old.size() == 513 && old.dtype() == DType::kInt16) values[i] /= 2;
  }
  return Tensor::of(old.type(), values);
}

/// Recomputes all results, and tunes each integer RESCALE or CLAMP whose result is unpredictable or could hide faults.
void retune(Draft& draft) {
  if (!is_all_simple(draft.graph)) return recompute(draft);
  for (Node& node : draft.graph.nodes) {
    Result<Tensor> result = draft.evaluate(node);
    if ((node.op == Op::kRescale || node.op == Op::kClamp) && !info(draft.graph.type(node.output()).dtype).is_float &&
        (!result || generators::is_dull(*result, range_of(*result)))) {
      if (node.op == Op::kRescale) tune_rescale(draft, node);
      if (node.op == Op::kClamp) tune_clamp(draft, node);
      result = draft.evaluate(node);
    }
    draft.values[node.output()] = value_or_throw(std::move(result));
  }
  prune(draft);
}

}  // namespace

void redraw(Draft& draft, uint64_t seed) {
  const std::vector<Usage> usages = usages_in(draft.graph);
  for (ValueId id = 0; id < std::ssize(usages); ++id) {
    const bool is_input = !draft.graph.is_constant(id);
    if (!draft.is_source(id) || usages[id] > (is_input ? Usage::kDivisor : Usage::kData)) continue;
    const Tensor& old = draft.values[id];
    draft.set(id, drawn(old, usages[id], formats::derive_seed(seed, id), is_input && old.size() < 16));
  }
  retune(draft);
}

void use_extreme_inputs(Draft& draft) {
  const std::vector<Usage> usages = usages_in(draft.graph);
  for (const ValueId id : draft.graph.inputs) {
    const tosa::TensorType type = draft.graph.type(id);
    if (usages[id] != Usage::kData || info(type.dtype).is_float) continue;
    const auto [min, max] = generators::full_range(type.dtype);
    const std::array<int64_t, 6> ends{min, max, min + 1, max - 1, 0, 1};
    Shape values(type.size());
    formats::Noise noise(id);
    for (size_t i = 0; i < values.size(); ++i) values[i] = ends.at(i < 2 ? i : noise.below(ends.size()));
    draft.set(id, Tensor::of(type, values));
  }
  recompute(draft);
}

void spread_element(Draft& draft, const Shape& shape, const Shape& position) {
  const std::vector<Usage> usages = usages_in(draft.graph);
  for (ValueId id = 0; id < std::ssize(usages); ++id) {
    const Tensor& old = draft.values[id];
    const bool is_elementwise =
        usages[id] == Usage::kData || usages[id] == Usage::kDivisor || usages[id] == Usage::kBounded;
    if (!draft.is_source(id) || !is_elementwise) continue;
    // A tensor of another rank is taken to be reshaped on its way to the result.
    const Shape own = old.shape().size() == shape.size() ? old.shape() : shape;
    int64_t index = 0;
    for (size_t axis = 0; axis < own.size(); ++axis) index = index * own[axis] + position[axis] % own[axis];
    draft.set(id, Tensor::filled(old.type(), old[index % old.size()]));
  }
  recompute(draft);
}

void anonymise(Draft& draft) {
  for (ValueId id = 0; id < std::ssize(draft.values); ++id) {
    draft.graph.values[id].name = fmt::format("{}{}",
                                              draft.graph.is_constant(id) ? 'c'
                                              : draft.is_source(id)       ? 'x'
                                                                          : 't',
                                              id);
  }
}

void synthesise(Draft& draft, uint64_t seed, bool keep_scales) {
  const std::vector<Usage> usages = usages_in(draft.graph);
  for (ValueId id = 0; id < std::ssize(usages); ++id) {
    if (!draft.is_source(id) || usages[id] == Usage::kSetting || (usages[id] == Usage::kMultiplier && keep_scales)) {
      continue;
    }
    draft.set(id, drawn(draft.values[id], usages[id], formats::derive_seed(seed, id), /*rounded=*/true));
  }
  retune(draft);
}

}  // namespace tosafuzz::triage
