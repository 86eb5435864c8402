#pragma once

#include <nlohmann/json_fwd.hpp>

#include "triage/dialect.h"

namespace tosafuzz::triage {

/// A bit for each tosa::DType.
using TypeSet = uint32_t;
inline TypeSet bit_of(tosa::DType type) { return TypeSet{1} << static_cast<int>(type) % 32; }

/// What a case must contain for a fault to show: a reduced case's operators, their links and the needed properties.
struct Trigger {
  struct Part {
    OperatorCode code = 0;
    Properties properties;
    std::vector<size_t> reads;   // The earlier parts whose result this one takes.
    std::vector<size_t> shares;  // The earlier parts with which this one has an operand in common.

    /// The type of the operator's main operand in the reduced case, or kNone to match every type. Otherwise the part
    /// matches floats only if this is a float, and never matches the types with which the case was seen to pass.
    tosa::DType type = tosa::DType::kNone;
    TypeSet passes_as = 0;

    bool takes(tosa::DType other) const;
    void serialize(auto& archive) { archive(code, properties, reads, shares, type, passes_as); }
  };

  std::vector<Part> parts;
  /// How many of a campaign's cases contained the trigger, and in how many of those it caused the failure.
  int64_t met = 0;
  int64_t guilty = 0;
  const Dialect* dialect = &graph_dialect();
  /// Whether the case fails on so few sets of data that a property may only seem to be needed.
  bool is_fragile = false;

  /// Whether both have the same operators, links, properties and types.
  bool has_shape_of(const Trigger& other) const;
  /// Whether `other` has the same operators, links and removable properties, and types that this trigger takes. A
  /// fragile trigger may have further properties.
  bool has_needs_of(const Trigger& other, bool with_any_widths = false) const;
  /// The properties that any of the parts needs.
  Properties needs() const;
  /// The first part that needs the property of this name, or null.
  const Part* needing(std::string_view property) const;

  void serialize(auto& archive) {
    std::string format(dialect->format.name);
    archive(parts, met, guilty, is_fragile, format);
    if (format != dialect->format.name) dialect = &dialect_for(frontends::source_format_named(format));
  }
};

/// Throws kBadInput if the dialect has no such operator.
OperatorCode operator_named(const Dialect& dialect, const std::string& name);

/// What a fault needs of one operator.
struct Needs {
  Properties properties;
  TypeSet passes_as = 0;
};

/// Builds the trigger of a whole reduced case, from the needs of each of its operators.
Trigger trigger_of(const Dataflow& flow, const std::vector<Needs>& needs);

/// Returns up to `most` matches, each as a mask of operators. Operators that only forward a value may join the parts.
std::vector<std::vector<bool>> find_trigger(const Trigger& trigger, const Dataflow& flow, size_t most);

/// Whether a case holds the trigger, if it did not before the operator `index` was added or became an output.
bool is_completed_by(const Trigger& trigger, const Dataflow& flow, size_t index);

void to_json(nlohmann::json& json, const Trigger& trigger);
/// Throws kBadInput, or the JSON library's exceptions.
void from_json(const nlohmann::json& json, Trigger& trigger);

}  // namespace tosafuzz::triage
