#pragma once

#include <algorithm>
#include <bitset>

#include "generators/choices.h"
#include "triage/outcome.h"
#include "triage/test_case.h"

// Triage is the same for every source format. A dialect supplies what depends on the operators: how they are named,
// matched, cut out and edited. graphs/ has the dialect of TOSA graphs, and layers/ that of TFLite networks.
namespace tosafuzz::triage {

class Reducer;
class ReductionRunner;
struct Trigger;

/// An operator's number in its dialect: a tosa::Op or a frontends::LayerKind.
using OperatorCode = uint8_t;
using OperatorSet = std::bitset<256>;

/// Names a property: a way in which an operator differs from its plainest form, such as "strided". Stored in findings.
struct PropertyName {
  std::string_view name;
  /// Another property that this one implies, and that a finding's name then leaves out.
  std::string_view implies;
  /// Whether the reducer can take the property away. If not, nothing shows that a fault needs it.
  bool is_removable = true;
  /// Whether the property is an integer or bool type.
  bool is_type = false;
};
/// A set of indices into Dialect::properties.
using Properties = std::bitset<64>;

/// A view of a case's operators and of how they are joined. Operators are given by their index, in an order in which
/// they can run. The case must outlive the view.
class Dataflow {
 public:
  explicit Dataflow(const Dialect& own) : dialect(own) {}
  Dataflow(const Dataflow&) = delete;
  Dataflow& operator=(const Dataflow&) = delete;
  virtual ~Dataflow() = default;

  virtual bool has(size_t index, size_t property) const = 0;
  /// The type of an operator's main operand, or kNone if the dialect has its types among its properties.
  virtual tosa::DType type_of(size_t /*index*/) const { return tosa::DType::kNone; }
  /// Whether operator `index` reads a result of `earlier`.
  virtual bool reads(size_t index, size_t earlier) const = 0;
  /// The operators that forward the result of `earlier` to `index`: none if it is read directly, nullopt if not at all.
  virtual std::optional<std::vector<size_t>> path(size_t earlier, size_t index) const {
    return reads(index, earlier) ? std::optional(std::vector<size_t>()) : std::nullopt;
  }
  virtual bool share_operand(size_t index, size_t other) const = 0;
  /// Also marks the neighbours without which the target could not run the marked and unmarked operators separately.
  virtual void widen(std::vector<bool>& /*marks*/, const generators::Support& /*support*/) const {}
  /// Builds a case of the operators in `keep`. Operands from dropped operators become inputs with the same values. With
  /// `expose`, results that dropped operators read become outputs. Throws if the case is invalid or unpredictable.
  virtual TestCase extract(const std::vector<bool>& keep, bool expose) const = 0;

  const Dialect& dialect;
  std::vector<OperatorCode> operators;
  OperatorSet present;

 protected:
  void add(OperatorCode code) { present.set(operators.emplace_back(code)); }
};

/// A case that one edit makes of another.
struct Neighbour {
  std::string edit;  // Such as "without the CLAMP".
  TestCase test;
};

class Dialect {
 public:
  Dialect(const frontends::SourceFormat& own_format, std::vector<PropertyName> own_properties)
      : format(own_format), properties(std::move(own_properties)) {}
  Dialect(const Dialect&) = delete;
  Dialect& operator=(const Dialect&) = delete;
  virtual ~Dialect() = default;

  /// Returns an empty string if no operator has this code.
  virtual std::string operator_name(OperatorCode code) const = 0;
  virtual std::unique_ptr<Dataflow> dataflow_of(const TestCase& test) const = 0;
  virtual std::unique_ptr<Reducer> reducer_for(ReductionRunner& runner, targets::TargetPtr target,
                                               const TestCase& test) const = 0;
  /// Takes from a case each property that it can hold `trigger` without. Returns nullopt if it has no such property.
  virtual std::optional<TestCase> stripped(const TestCase& test, const Trigger& trigger) const = 0;
  /// Where the failure of this execution first shows. Nothing is compiled again, since making an inner tensor an output
  /// would stop fusion and could hide the fault.
  virtual Location locate(const TestCase& test, const targets::Execution& execution, const Outcome& outcome) const = 0;
  /// Lists the valid cases that differ from this one by an operator, a property, a type or an output.
  virtual std::vector<Neighbour> neighbours(const TestCase& test) const = 0;
  /// Makes one random edit, which may join the case to a `partner` that is not null. A large case is cut down to a
  /// window of its operators. Throws Error if the edit gives no valid case.
  virtual TestCase mutated(const TestCase& test, const TestCase* partner, generators::Choices& choices) const = 0;
  /// Generates a small case for a target. If `is_alike`, it is made from the kinds of operator that `test` has. Throws
  /// Error if there is none.
  virtual TestCase generated(const TestCase& test, bool is_alike, const generators::Support& support,
                             generators::Choices& choices) const = 0;

  // The remaining functions are for a format whose results no specification defines.

  /// Whether floats from a target's `stage` must equal the oracle's bit for bit.
  virtual bool has_exact_floats(std::string_view /*stage*/) const { return false; }
  /// If the outputs differ from the oracle's but are acceptable, returns the reason.
  virtual std::optional<std::string> excuse(const TestCase& /*test*/, const targets::Execution& /*execution*/) const {
    return std::nullopt;
  }
  /// Whether a wrong result is off by one rounding step. Such failures are grouped apart from other wrong results.
  virtual bool is_rounding_fault(const TestCase& /*test*/, const Outcome& /*outcome*/) const { return false; }
  /// An independent implementation with which confirm() cross-checks the oracle, or null.
  virtual targets::TargetPtr second_reference() const { return nullptr; }

  /// The index of the property with this name, or the number of properties if there is none.
  size_t property_index(std::string_view name) const {
    return std::ranges::find(properties, name, &PropertyName::name) - properties.begin();
  }

  const frontends::SourceFormat& format;
  /// All of the dialect's properties, in the order in which a finding's name lists them.
  std::vector<PropertyName> properties;
};

const Dialect& graph_dialect();
const Dialect& layer_dialect();
/// Returns the format's dialect. A format without one gets graph_dialect(), and so is reduced as its imported graph.
const Dialect& dialect_for(const frontends::SourceFormat& format);

/// Views of a graph or a network that the generator is still making. They have no values, and so cannot extract().
std::unique_ptr<Dataflow> dataflow_of(const tosa::Graph& graph);
std::unique_ptr<Dataflow> dataflow_of(const frontends::Network& network);

}  // namespace tosafuzz::triage
