#pragma once

#include <filesystem>

#include "targets/workers.h"
#include "triage/judge.h"

namespace tosafuzz::fuzz {

/// Runs a stored case on a target. The oracle goes first, and must give the case's expected outputs where it has them.
/// A case that expects failure agrees if the oracle calls it invalid or unpredictable; the target is not asked.
/// The error is for a case that cannot be read.
Result<triage::Outcome> replay(const std::filesystem::path& path, const targets::Target& target,
                               const targets::WorkerLimits& limits = {});

}  // namespace tosafuzz::fuzz
