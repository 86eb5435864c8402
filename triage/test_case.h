#pragma once

#include "generators/generator.h"
#include "targets/target.h"
#include "triage/compare.h"
#include "triage/outcome.h"
#include "triage/witnesses.h"

namespace tosafuzz::triage {

class Dialect;

/// A graph with its inputs and the oracle's outputs, and the file that it came from.
struct TestCase : generators::GeneratedCase {
  frontends::Source source;
  /// The bounds that a test of Arm's conformance suite states for its outputs.
  std::vector<tosa::Compliance> compliance;
  /// Set for a reducer's trials, which are too many to wait long for a compiler that hangs.
  bool short_timeout = false;
  /// See targets::Job.
  std::string last_stage;
  /// If set, this table takes the place of known_witnesses().
  const Witnesses* witnesses = nullptr;
  bool wants_cycles = false;
  /// If set, this takes the place of a run on the target's own baseline. See held_to() in baseline.h.
  std::optional<Baseline> baseline;

  /// The dialect in which the case is reduced and matched: that of its source format, or else that of TOSA graphs.
  const Dialect& dialect() const;
  targets::Job job(kernels::Path path = kernels::Path::kVector) const {
    return {.graph = graph,
            .inputs = inputs,
            .path = path,
            .source = &source,
            .short_timeout = short_timeout,
            .last_stage = last_stage,
            .wants_cycles = wants_cycles};
  }
  /// The number of operators in the source format's own terms.
  int64_t operator_count() const;
  /// The graph as text, in the source format's own terms and with long constants cut short.
  std::string listing() const;
  /// Whether no operator would take a target with this support so long that it looks like a hang.
  bool is_affordable(const generators::Support& support) const;
  /// The type of an input or output as the source format has it, such as "u8[1,4]".
  std::string type_text(tosa::ValueId id) const;
  /// What the outputs of a target's `stage` are compared with.
  Reference reference(std::string_view stage = {}) const;

  // Serialisation for formats/archive.h. Loading recomputes the expected outputs; `compliance` is not stored.
  void save(auto& archive) const { archive(packed()); }
  void load(auto& archive) {
    std::string bytes;
    archive(bytes);
    *this = unpacked(bytes);
  }

 private:
  std::string packed() const;
  static TestCase unpacked(const std::string& bytes);
};

/// Imports a network and computes its outputs. Throws Error if it is invalid, or unpredictable on these inputs.
TestCase case_of(const frontends::Network& network, std::vector<tosa::Tensor> inputs,
                 frontends::Rounding rounding = frontends::Rounding::kVela);

}  // namespace tosafuzz::triage
