#pragma once

#include "triage/judge.h"

// Looks for the cause of a failure that leaves no stack, by comparing its case with cases nearby.
namespace tosafuzz::triage {

struct Diagnosis {
  /// The edits with which the case passes, such as "without the CLAMP". The nearest comes first.
  std::vector<std::string> passes;
  /// The graph of the nearest, as text.
  std::string nearest_graph;
  /// How the operations of the failing stream differ from those of the nearest passing one.
  std::string stream_difference;
  /// The optimised graph, as the compiler prints it.
  std::string dump;
  /// For an instrumented compiler, the functions that may be at fault, the likeliest first.
  targets::Frames functions;

  void serialize(auto& archive) { archive(passes, nearest_graph, stream_difference, dump, functions); }
};

/// Formats the nearest passing graph and the likeliest functions as lines that each start with `indent`.
std::string describe(const Diagnosis& diagnosis, std::string_view indent);

/// Runs in a worker, and returns nothing at all if that dies. The result depends only on the arguments.
Diagnosis diagnose(const targets::TargetPtr& target, const TestCase& test, const Outcome& failure,
                   const targets::WorkerLimits& limits);

}  // namespace tosafuzz::triage
