#pragma once

#include "cli/model.h"
#include "cli/output_folder.h"

namespace tosafuzz::cli {

/// What a target and the oracle made of a data set.
struct Survey {
  /// The invocations that both went through. That is all of them, unless the target stopped.
  int64_t done = 0;
  /// Those whose outputs are not the oracle's bits.
  int64_t differing = 0;
  /// The first that is not known to be right.
  std::optional<int64_t> first_suspect;
  int64_t target_correct = 0;
  int64_t model_correct = 0;

  void serialize(auto& archive) { archive(done, differing, first_suspect, target_correct, model_correct); }
};

/// Runs every invocation on the target and on the oracle, in a worker and in memory that does not grow with their
/// number. `first` is the case of the first one. If all are done, outputK.npy and oracleK.npy are staged in `out`.
Survey survey(const Arguments& arguments, const targets::Target& target, const Model& model,
              const triage::TestCase& first, std::span<const int64_t> labels, const OutputFolder& out,
              const targets::WorkerLimits& limits);

}  // namespace tosafuzz::cli
