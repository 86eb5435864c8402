#pragma once

#include "reports/benchmarks.h"
#include "targets/build.h"
#include "triage/test_case.h"

// What compilers make of real models, and what that costs them.
namespace tosafuzz::bench {

struct Compiler {
  targets::TargetPtr target;
  /// See targets::Build::name.
  std::string build;
};

/// Compiles the model `samples` times, and adds its figures to the run. A build that is refused, fails or is wrong has
/// none, and is listed as skipped, with the reason.
void add_build(reports::BenchRun& run, const Compiler& compiler, const std::string& model, const triage::TestCase& test,
               int samples);

}  // namespace tosafuzz::bench
