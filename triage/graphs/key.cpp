#include "triage/graphs/key.h"

#include <algorithm>

#include "triage/graphs/properties.h"

namespace tosafuzz::triage {
namespace {

using tosa::Family;
using tosa::Op;

Op op_of(const Trigger::Part& part) { return static_cast<Op>(part.code); }

/// An operator's class (those that compilers treat alike): its rank in a name, by usual order in graphs, and its word.
std::pair<int, std::string> class_of(Op op) {
  const std::string own = word(name_of(op));
  switch (info(op).family) {
    case Family::kSlice:
    case Family::kPad: return {0, own};
    case Family::kConvolution: return {1, "conv"};
    case Family::kPool: return {1, "pool"};
    case Family::kReduce: return {2, "reduce"};
    case Family::kNegate:
    case Family::kUnary: return {1, op == Op::kCast ? own : "unary"};
    case Family::kBroadcast: return {2, own.ends_with("shift") ? "shift" : own};
    case Family::kRescale: return {3, own};
    case Family::kClamp:
    case Family::kTable: return {4, own};
    case Family::kConcat:
    case Family::kReshape: return {5, own};
    default: return {1, own};
  }
}

bool is_read(const Trigger& trigger, size_t index, int64_t times = 1) {
  const auto reads = [&](const Trigger::Part& other) { return std::ranges::count(other.reads, index) > 0; };
  return std::ranges::count_if(trigger.parts, reads) >= times;
}

/// The operators that a key names. Omits NEGATE, the replacement for "any operator", if there are three parts or more,
/// and layout changes between two operators if at least two others remain.
std::vector<Op> essential_operators(const Trigger& trigger) {
  std::vector<Op> kept;
  std::vector<Op> between;
  for (size_t i = 0; i < trigger.parts.size(); ++i) {
    const Op op = op_of(trigger.parts[i]);
    if (op == Op::kNegate && trigger.parts.size() > 2) continue;
    const bool is_layout = op == Op::kIdentity || op == Op::kReshape || op == Op::kReverse || op == Op::kTranspose;
    (is_layout && !trigger.parts[i].reads.empty() && is_read(trigger, i) ? between : kept).push_back(op);
  }
  if (kept.size() < 2) kept.insert(kept.end(), between.begin(), between.end());
  if (kept.empty() && !trigger.parts.empty()) kept.assign(2, Op::kNegate);
  return kept;
}

template <class Test>
const Trigger::Part* find_part(const Trigger& trigger, const Test& test) {
  const auto found = std::ranges::find_if(trigger.parts, test);
  return found != trigger.parts.end() ? &*found : nullptr;
}

const Trigger::Part* reader_of(const Trigger& trigger, const Trigger::Part& producer, std::optional<Op> op = {}) {
  return find_part(trigger, [&](const Trigger::Part& part) {
    return std::ranges::count(part.reads, &producer - trigger.parts.data()) > 0 &&
           op.value_or(op_of(part)) == op_of(part);
  });
}

/// The key for a BLOCKDEP hazard that comes from a producer writing blocks out of order, or a reader skipping some.
std::optional<Key> key_of_block_order(const Trigger& trigger, const std::string& ending) {
  for (const Op op : {Op::kTranspose, Op::kReverse}) {
    if (std::ranges::count(trigger.parts, op, op_of) > 0) {
      return Key{std::string(kBothFamilies), {word(name_of(op))}, {}, ending};
    }
  }
  if (trigger.needing("strided") != nullptr) return Key{std::string(kBothFamilies), {}, {"strided"}, ending};
  return std::nullopt;
}

/// The key for a single operator whose properties point to compiler code that its whole class of operators shares.
std::optional<Key> key_of_shared_path(const Trigger& trigger, const std::string& ending) {
  if (trigger.parts.size() != 1) return std::nullopt;
  const auto needs = [&](std::string_view property) { return trigger.needing(property) != nullptr; };
  if (needs("large-stride") && !needs("dynamic-weights") && ending.empty()) {
    return Key{{}, {"window"}, {"large-stride"}};
  }
  if (needs("broadcast") && needs("high-rank")) return Key{{}, {}, {"broadcast", "high-rank"}};
  const Op op = op_of(trigger.parts.front());
  const bool copies = op == Op::kConcat || op == Op::kReshape || op == Op::kIdentity || op == Op::kSlice ||
                      op == Op::kPad || op == Op::kTile;
  if (copies && needs("long-axis")) return Key{{}, {"copy"}, {"long-axis"}};
  return std::nullopt;
}

/// The key for a fault that needs one of a few rare properties: the operator with it is blamed, whatever its
/// neighbours. Some of these keys span both NPU families, since the neighbours decide on which family the fault shows.
std::optional<Key> key_of_culprit(const Trigger& trigger, const std::string& ending) {
  if (ending == info(npu_sim::Rule::kBlockdep).name) return key_of_block_order(trigger, ending);
  const std::string both(kBothFamilies);
  const auto key = [&](const std::string& family, const Trigger::Part& part, const char* property) {
    return Key{family, {class_of(op_of(part)).second}, {property}, ending};
  };
  for (const Trigger::Part& part : trigger.parts) {
    for (const size_t index : part.shares) {
      const Op other = op_of(trigger.parts[index]);
      if (info(op_of(part)).family != Family::kConvolution && info(other).family != Family::kConvolution) continue;
      return Key{both, {"conv"}, {op_of(part) == other ? "twins" : "shared-operand"}, ending};
    }
  }
  if (trigger.needing("bool-also-output") != nullptr) return Key{{}, {}, {"bool-also-output"}, ending};
  if (const Trigger::Part* part = trigger.needing("unsigned")) return key(both, *part, "unsigned");
  for (size_t i = 0; i < trigger.parts.size(); ++i) {
    const bool is_read_twice = is_read(trigger, i, 2) ||
                               (i > 0 && trigger.parts[i].properties[graph_dialect().property_index("same-operand")]);
    if (is_read_twice) return key(both, trigger.parts.front(), "fan-out");
  }
  if (std::optional<Key> alone = key_of_shared_path(trigger, ending)) return alone;
  for (const char* property : {"narrowing", "long-axis"}) {
    if (const Trigger::Part* part = trigger.needing(property)) return key({}, *part, property);
  }
  if (const Trigger::Part* part = trigger.needing("dynamic-weights")) return key({}, *part, "dynamic-weights");
  // Blame the reader of a result that is also an output, since fusing it is what loses the output.
  if (const Trigger::Part* part = trigger.needing("also-output")) {
    const Trigger::Part* reader = reader_of(trigger, *part);
    return key({}, reader != nullptr ? *reader : *part, "also-output");
  }
  const auto is_rescaled_again = [&](const Trigger::Part& part) {
    return op_of(part) == Op::kRescale && reader_of(trigger, part, Op::kRescale) != nullptr;
  };
  if (find_part(trigger, is_rescaled_again) != nullptr) return Key{both, {"rescale", "rescale"}, {}, ending};
  return std::nullopt;
}

/// Whether `ending` names a rule about command scheduling, which has little to do with the graph's operators.
bool is_about_scheduling(std::string_view ending) {
  using npu_sim::Rule;
  const std::optional<Rule> rule = npu_sim::rule_named(ending);
  return rule == Rule::kDmaWait || rule == Rule::kKernelWait || rule == Rule::kU85Keep;
}

}  // namespace

Key outline_key(const Trigger& trigger, std::string ending) {
  if (is_about_scheduling(ending)) {
    const bool is_shared = ending == info(npu_sim::Rule::kKernelWait).name;
    return {.family = std::string(is_shared ? kBothFamilies : ""), .ending = std::move(ending)};
  }
  if (std::optional<Key> key = key_of_culprit(trigger, ending)) return std::move(*key);
  Key key{{}, {}, property_words(trigger, /*telling_only=*/true), std::move(ending)};

  const std::vector<Op> operators = essential_operators(trigger);
  if (operators.size() == 1) {
    key.operators = {word(name_of(operators.front()))};
    return key;
  }
  std::vector<std::pair<int, std::string>> classes(operators.size());
  std::ranges::transform(operators, classes.begin(), class_of);
  std::ranges::sort(classes);
  classes.erase(std::ranges::unique(classes).begin(), classes.end());
  // Name a lone class twice, so that the key differs from that of a single operator.
  if (classes.size() == 1) classes.push_back(classes.front());
  for (auto& [place, name] : classes) key.operators.push_back(std::move(name));
  return key;
}

}  // namespace tosafuzz::triage
