#pragma once

#include <map>
#include <string>
#include <vector>

#include "tosa/profiles.h"

// A case's desc.json, in every version that Arm's generators have written.
namespace tosafuzz::tosa {

/// How Arm's conformance suite judges one output.
struct Compliance {
  /// The figures of the other modes only restate the specification, so those are judged by the operator's own rule.
  enum class Mode : uint8_t { kByOperator, kExact, kUlp, kDotProduct, kMaxRelative, kSpecial };
  Mode mode = Mode::kByOperator;
  double ulp = 0;  // Away from zero. For kMaxRelative, on both sides and at the size of `largest_input`.
  double ulp_lower = 0;
  double absolute = 0;  // kMaxRelative: the least error that is allowed. kDotProduct: ABS_BOUND.
  double variance = 0;
  double largest_input = 0;
  bool checks_bias = false;  // The data is of a set whose errors should cancel.
};

/// File names are relative to its folder.
struct CaseDescription {
  std::string tosa_file;
  std::vector<std::string> input_names;
  std::vector<std::string> input_files;
  std::vector<std::string> output_names;
  bool expected_failure = false;
  std::string failure;                           // Why, if it says.
  std::map<std::string, Compliance> compliance;  // By output name.
  std::string compliance_json;                   // All of the compliance data, which is what is written.
  /// Whether it says how Arm's generator makes the inputs.
  bool has_recipes = false;
  /// The file in another format that the graph was imported from, if any.
  std::string source_file;
};

CaseDescription parse_description(std::string_view json);

/// `needs` says to Arm's runner which implementations the case is for.
std::string print_description(const CaseDescription& description, Parts needs);

}  // namespace tosafuzz::tosa
