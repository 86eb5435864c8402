#pragma once

#include <nlohmann/json_fwd.hpp>

#include "triage/dialect.h"

namespace tosafuzz::triage {

/// What a case must contain for a fault to show: a reduced case's operators, their links and the needed properties.
struct Trigger {
  struct Part {
    OperatorCode code = 0;
    Properties properties;
    std::vector<size_t> reads;   // The earlier parts whose result this one takes.
    std::vector<size_t> shares;  // The earlier parts with which this one has an operand in common.

    bool operator==(const Part&) const = default;
    void serialize(auto& archive) { archive(code, properties, reads, shares); }
  };
  std::vector<Part> parts;
  /// How many of a campaign's cases contained the trigger, and in how many of those it caused the failure.
  int64_t met = 0;
  int64_t guilty = 0;
  const Dialect* dialect = &graph_dialect();

  bool has_shape_of(const Trigger& other) const { return dialect == other.dialect && parts == other.parts; }
  /// The first part that needs the property of this name, or null.
  const Part* needing(std::string_view property) const;

  void serialize(auto& archive) {
    std::string format(dialect->format.name);
    archive(parts, met, guilty, format);
    if (format != dialect->format.name) dialect = &dialect_for(frontends::source_format_named(format));
  }
};

/// Builds the trigger of a whole reduced case. `needed` lists, for each operator, the properties that the fault needs.
Trigger trigger_of(const Dataflow& flow, const std::vector<Properties>& needed);

/// Whether a trigger's operator matches only itself, or any operator of its family.
enum class Likeness : uint8_t { kExact, kFamily };

OperatorSet operators_like(const Dialect& dialect, OperatorCode code, Likeness likeness);

/// Returns up to `most` matches, each as a mask of operators. Operators that only forward a value may join the parts.
std::vector<std::vector<bool>> find_trigger(const Trigger& trigger, const Dataflow& flow, size_t most,
                                            Likeness likeness = Likeness::kExact);

void to_json(nlohmann::json& json, const Trigger& trigger);
/// Throws kBadInput, or the JSON library's exceptions.
void from_json(const nlohmann::json& json, Trigger& trigger);

}  // namespace tosafuzz::triage
