#pragma once

#include <map>
#include <span>

#include "targets/evidence/code_trace.h"

namespace tosafuzz::triage {

/// Which edges of a compiler the failing and the passing cases of one fault execute.
class Spectrum {
 public:
  /// Cases with the same edges count once, and as failing if any of them fails: the others only had lucky values.
  void add(std::vector<targets::Edge> edges, bool has_failed);

  /// The functions whose edges best tell the failing cases from the passing ones, each with the line of its best edge.
  /// Only the edges of the first failing case count. Throws kBadInput if the module cannot be read.
  targets::Frames rank(const std::filesystem::path& module, const targets::SourceScope& scope) const;

 private:
  std::map<std::vector<targets::Edge>, bool> runs_;  // Whether each has failed, by its sorted edges.
  std::vector<targets::Edge> first_failing_;
};

}  // namespace tosafuzz::triage
