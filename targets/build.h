#pragma once

// A version string does not identify a build, since many commits share one.

#include <string>

#include "targets/target.h"

namespace tosafuzz::targets {

/// One build of a compiler.
struct Build {
  /// The target string, with the paths of this machine.
  std::string target;
  /// The user's label, or else the version followed by the start of `hash`.
  std::string name;
  /// A hash of the contents of Backend::files(), which does not depend on where they are installed.
  std::string hash;

  void serialize(auto& archive) { archive(target, name, hash); }
};

Build build_of(const Target& target, const std::string& label = {});

/// Returns the build's target, or null if it no longer starts or its files have changed.
TargetPtr target_if_unchanged(const Build& build);

}  // namespace tosafuzz::targets
