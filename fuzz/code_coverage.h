#pragma once

#include <span>
#include "results/coverage.h"
#include "targets/evidence/code_trace.h"

// What a campaign's cases have executed of an instrumented compiler.
namespace tosafuzz::fuzz {

class EdgeSet {
 public:
  bool contains(targets::Edge edge) const {
    return edge / kWordSpan < words_.size() && (words_[edge / kWordSpan] & bit_of(edge)) != 0;
  }
  /// Returns whether any of the edges is new.
  bool add(std::span<const targets::Edge> edges);
  /// The edges that the set lacks.
  std::vector<targets::Edge> lacking(std::span<const targets::Edge> edges) const;

  void serialize(auto& archive) { archive(words_); }

 private:
  /// Edges lie at least four bytes apart.
  static constexpr uint32_t kWordSpan = 4 * 64;
  static uint64_t bit_of(targets::Edge edge) { return uint64_t{1} << edge % kWordSpan / 4; }

  std::vector<uint64_t> words_;
};

struct CodeCoverage {
  std::string module;
  EdgeSet reached;
  /// The edges that the kept cases execute every time. The others depend on what the compiler's process did before.
  EdgeSet steady;

  /// Keyed by file. A line counts if an edge lies on it, also by way of inlining. Each that was never reached is listed
  /// as its number and its text. Throws kBadInput if the module cannot be read.
  results::Reaches lines(const targets::SourceScope& scope) const;

  void serialize(auto& archive) { archive(module, reached, steady); }
};

}  // namespace tosafuzz::fuzz
