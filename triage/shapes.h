#pragma once

// Shape rules say which differently reduced cases have one cause in a particular compiler. A wrong result has no
// message or stack that could tell. docs/campaigns.md describes the file, which a target names in its Info.

#include "triage/key.h"
#include "triage/signature.h"

namespace tosafuzz::triage {

class ShapeRules {
 public:
  ShapeRules() = default;
  /// Throws kBadInput, or the JSON library's exceptions.
  explicit ShapeRules(std::string_view text);

  /// Returns the key of the first rule that fits a minimal case, which failed with `ending` on `target`, whose NPU
  /// is of `family`.
  std::optional<Key> key_for(const Trigger& minimal, std::string_view target, std::string_view family,
                             const std::string& ending, const Signatures& signatures) const;

 private:
  /// One operator of a chain.
  struct Step {
    OperatorSet operators;
    Properties properties;
  };

  /// How each step of a chain is joined to the one before it. It may read through other operators.
  enum class Link : uint8_t { kReads, kShares, kNone };

  struct Rule {
    std::string name;
    const Dialect* dialect = nullptr;
    std::string family;  // Empty for every NPU.
    std::vector<std::string> endings;
    /// If there are any, the cause gives messages that hold one of these phrases. It gives no others.
    std::vector<std::string> messages;
    bool needs_message = false;
    /// A key=value pair that the case's target string must hold, or empty.
    std::string option;
    std::vector<Step> chain;
    Link link = Link::kReads;
    /// Whether the first step's result has several readers.
    bool fans_out = false;
    size_t most_operators = SIZE_MAX;
  };

  static bool fits(const Rule& rule, const Trigger& trigger, size_t step, size_t previous);

  std::vector<Rule> rules_;
};

/// The target's rules, which are empty unless it names a file.
const ShapeRules& shape_rules_of(const targets::Target& target);

}  // namespace tosafuzz::triage
