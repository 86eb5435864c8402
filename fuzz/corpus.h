#pragma once

#include "triage/test_case.h"

// The cases that feedback keeps, since each has reached new edges of an instrumented compiler.
namespace tosafuzz::fuzz {

struct KeptCase {
  triage::TestCase test;
  /// The seed from which the target's open options are drawn.
  uint64_t options_seed = 0;

  void serialize(auto& archive) { archive(test, options_seed); }
};

/// The folder within `root`, a campaign's or a store's, for the cases of one program and source format.
std::filesystem::path kept_folder_in(const std::filesystem::path& root, const targets::Target& target,
                                     const frontends::SourceFormat& source);

/// Writes the case into `folder`, under a name that its contents decide, and returns the path.
std::filesystem::path save_kept(const std::filesystem::path& folder, const KeptCase& kept);

/// Throws Error if the case is gone, damaged or no longer valid.
KeptCase load_kept(const std::filesystem::path& path);

/// Reads a model whose windows a campaign will mutate, and draws the inputs that it lacks. Throws Error, also if it
/// cannot be given to a target as `source`.
triage::TestCase load_seed_model(const std::filesystem::path& path, const frontends::SourceFormat& source);

}  // namespace tosafuzz::fuzz
