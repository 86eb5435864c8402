#pragma once

#include <map>
#include <span>
#include <string>

#include "fuzz/code_coverage.h"
#include "fuzz/coverage.h"
#include "triage/finding.h"
#include "triage/judge.h"

namespace tosafuzz::fuzz {

struct FuzzCase {
  targets::TargetPtr target;  // The target, with all of its options drawn.
  triage::TestCase test;
  generators::Style style;
  std::vector<std::string> layer_features;
  /// Further sets of inputs to run on the same compiled graph.
  triage::MoreInputs more_inputs;
  uint64_t options_seed = 0;
  /// The folder of a kept case that is run as it is.
  std::string folder;
};

/// What a campaign had learnt after some number of cases.
struct Feedback {
  /// The known faults, and then the campaign's own groups.
  std::vector<triage::Finding> groups;
  size_t known_count = 0;
  /// Keyed by Coverage::name_for().
  std::map<std::string, Coverage> coverage;
  /// Whether known faults have failed so often that it pays to steer round them.
  bool avoids_known = false;

  /// For each of the campaign's targets.
  std::vector<CodeCoverage> code;
  /// The folders of the cases that have reached new edges.
  std::vector<std::string> kept;

  void serialize(auto& archive) { archive(groups, known_count, coverage, avoids_known, code, kept); }
};

struct GeneratorOptions {
  uint64_t seed = 0;
  int most_operators = generators::kMaxOperators;
  /// The baseline of the power benchmark: one style that favours nothing, one set of inputs, and no feedback.
  bool uniform = false;
  tosa::Parts scope = generators::kIntegerScope;
  /// Whether to generate negative tests in place of valid graphs.
  bool invalid = false;
  /// TOSA for graphs, or TFLite for networks of layers.
  const frontends::SourceFormat* source = &frontends::kTosa;
  /// Whether to keep the cases that reach new edges of an instrumented compiler, and mutate them.
  bool uses_edges = false;
  /// Real models, from whose windows some of the cases are made.
  std::vector<triage::TestCase> models;
};

/// Generates case `number` of a campaign. The result depends only on the arguments.
FuzzCase make_case(const targets::Target& target, const GeneratorOptions& generator, uint64_t number,
                   const Feedback& feedback = {});

/// The case that an earlier campaign has kept in `folder`, or nothing if it is gone or of another format.
std::optional<FuzzCase> kept_case(const targets::Target& target, const GeneratorOptions& generator,
                                  const std::string& folder);

}  // namespace tosafuzz::fuzz
