#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

// The contents of coverage.json: what the compared cases reached, out of all that they could reach.
namespace tosafuzz::results {

struct Reach {
  int64_t possible = 0;
  std::vector<std::string> never;
  /// The name of every possible item. Empty for pairs and triples of operators, which are too many.
  std::vector<std::string> all;

  int64_t reached() const { return possible - std::ssize(never); }
};

/// Keyed by kind of coverage: "type_rows", "pairs", "triples" and, for a target with an NPU, "npu_modes".
using Reaches = std::map<std::string, Reach>;
/// Keyed by the target's program, NPU family and source format (omitted for TOSA), such as "vela u85".
using Coverage = std::map<std::string, Reaches>;

/// A compiler's line coverage has the key of its program with this ending. Its Reaches are keyed by source file.
inline constexpr std::string_view kSourceEnding = " source";

/// The lines of all files that were reached, and those that there are.
std::pair<int64_t, int64_t> total_of(const Reaches& reaches);

void merge_coverage(Coverage& total, const Coverage& part);

/// Returns the counts, as in summary.json. `with_lists` adds the lists of names, as in coverage.json.
nlohmann::json coverage_json(const Coverage& coverage, bool with_lists);

/// Returns empty coverage if the file is missing, as after a killed campaign. Throws kBadInput.
Coverage load_coverage(const std::filesystem::path& file);

}  // namespace tosafuzz::results
