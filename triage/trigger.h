#pragma once

#include <bitset>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "triage/reduce/properties.h"

namespace tosafuzz::triage {

/// What a graph must hold for a fault to be possible: the operators of a reduced case, how they are joined, and the
/// properties that could not be taken away.
struct Trigger {
  struct Part {
    tosa::Op op{};
    Properties properties;
    std::vector<size_t> reads;   // Earlier parts whose result it takes.
    std::vector<size_t> shares;  // Earlier parts with which it has an operand in common.
    bool operator==(const Part&) const = default;
  };
  std::vector<Part> parts;
  /// How many of a campaign's graphs held it, and in how many of those it was at fault.
  int64_t met = 0;
  int64_t guilty = 0;
};

/// Whether `other` also reads operand k of `node`, or an equal constant, since compilers merge those. Shapes and single
/// numbers do not count, unless they are weights.
bool shares(const tosa::Graph& graph, const tosa::Node& node, size_t k, const tosa::Node& other);

/// `needed` has an entry for each node.
Trigger trigger_of(const tosa::Graph& graph, const std::vector<Properties>& needed);

/// What may take the place of a trigger's operator. A family is, say, the pools or the binary operators.
enum class Likeness : uint8_t { kExact, kFamily };

using OperatorSet = std::bitset<tosa::kOperatorCount + 1>;
OperatorSet operators_in(const tosa::Graph& graph);
const OperatorSet& operators_like(tosa::Op op, Likeness likeness);
/// Whether each part has a like operator in the set. It rules out most graphs far sooner than find_trigger().
bool has_parts_among(const Trigger& trigger, const OperatorSet& operators, Likeness likeness = Likeness::kExact);

/// Up to `most` places where the graph holds the trigger, each as a mark for every node. Operators that only hand a
/// value on may stand between its parts.
std::vector<std::vector<bool>> find_trigger(const Trigger& trigger, const tosa::Graph& graph, size_t most,
                                            Likeness likeness = Likeness::kExact);

void to_json(nlohmann::json& json, const Trigger& trigger);
/// Throws kBadInput, or the JSON library's exceptions.
void from_json(const nlohmann::json& json, Trigger& trigger);

}  // namespace tosafuzz::triage
