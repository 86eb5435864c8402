#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

// A coverage.json: what the compared cases reached, of all that they could have.
namespace tosafuzz::results {

struct Reach {
  int64_t possible = 0;
  std::vector<std::string> never;
  /// The names of all possible ones. It is empty for chains of operators, which are many.
  std::vector<std::string> all;

  int64_t reached() const { return possible - std::ssize(never); }
};

/// By kind: "type_rows", "pairs", "triples" and, for a target with an NPU, "npu_modes".
using Reaches = std::map<std::string, Reach>;
/// By the program, its family of NPUs and any source format but TOSA, such as "vela u85".
using Coverage = std::map<std::string, Reaches>;

void merge_coverage(Coverage& total, const Coverage& part);

/// The counts, as a summary has them; or also the lists of names, as a coverage.json has.
nlohmann::json coverage_json(const Coverage& coverage, bool with_lists);

/// Empty if there is no such file, as after a kill. Throws kBadInput.
Coverage load_coverage(const std::filesystem::path& file);

}  // namespace tosafuzz::results
