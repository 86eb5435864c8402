#pragma once

#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "generators/generator.h"
#include "npu_sim/modes.h"
#include "targets/target.h"

namespace tosafuzz::fuzz {

/// What one case held and did.
struct CaseCoverage {
  generators::Style style;
  std::vector<generators::Feature> features;
  npu_sim::ModeUse modes;
  bool compared = false;
};

class Packer;
class Unpacker;
void pack_visit(Packer& packer, const CaseCoverage& visit);
CaseCoverage unpack_visit(Unpacker& unpacker);

/// How much of one kind of thing the compared cases reached.
struct Reach {
  int64_t possible = 0;
  std::vector<std::string> never;
  /// Every possible one. It is empty for chains of operators, which are many.
  std::vector<std::string> all;

  int64_t reached() const { return possible - std::ssize(never); }
};

/// By kind: "type_rows", "pairs", "triples" and, for a target with an NPU, "npu_modes".
using Reaches = std::map<std::string, Reach>;

/// The counts of a campaign on one program and family of NPUs, and how they steer its next cases.
class Coverage {
 public:
  /// "vela u85", or "oracle".
  static std::string name_for(const targets::Target& settled);

  void add(const CaseCoverage& visit);

  /// Every case counts here, so that a graph that the target refuses does not stay attractive.
  const generators::Tally& tried() const { return tried_; }
  /// Mostly a new one; otherwise that of a graph that reached a rare mode, kept to its operators.
  generators::Style draw_style(generators::Choices& choices) const;

  Reaches reaches(const targets::Target& settled, tosa::Parts scope) const;

  // For checkpoints and feedback.
  friend void to_json(nlohmann::json& json, const Coverage& coverage);
  friend void from_json(const nlohmann::json& json, Coverage& coverage);

 private:
  /// An operation in one mode: how many cases ran it, and the style of the one with the fewest operators.
  struct Use {
    int64_t count = 0;
    std::shared_ptr<const generators::Style> style;  // One case's serves many modes.
  };

  generators::Tally tried_;
  generators::Tally compared_;
  std::map<std::pair<uint8_t, size_t>, Use> uses_;
};

}  // namespace tosafuzz::fuzz
