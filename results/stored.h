#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "formats/error.h"
#include "formats/json.h"

// Checked access to stored JSON, since nlohmann::json casts any number to any type and takes null for an empty list.
// The accessors throw kBadInput or the library's own exceptions, so call them inside reading().
namespace tosafuzz::results {

/// The format version of summary.json and of the files beside it.
inline constexpr int kSummaryFormat = 1;
/// Counts are bounded so that their sums cannot overflow.
inline constexpr int64_t kLargestCount = int64_t{1} << 48;
/// Figures are bounded so that their sums and ratios stay finite.
inline constexpr double kLargestFigure = 1e18;

/// Calls `body`, and turns an exception of the JSON library into kBadInput: "not a `what`".
template <class Body>
auto reading(std::string_view what, const Body& body) {
  try {
    return body();
  } catch (const nlohmann::json::exception& error) {
    fail(ErrorKind::kBadInput, "not a {}: {}", what, formats::without_code(error));
  }
}

/// Reads and parses a JSON file. An error message names the file.
nlohmann::json load_json(const std::filesystem::path& file);
void save_json(const std::filesystem::path& file, const nlohmann::json& json);

void check_format(const nlohmann::json& stored, int format);

int64_t count_in(const nlohmann::json& value, std::string_view key, int64_t most = kLargestCount);
int64_t count_at(const nlohmann::json& owner, const char* key, int64_t most = kLargestCount);
uint64_t seed_at(const nlohmann::json& owner, const char* key);
double figure_in(const nlohmann::json& value, std::string_view key, double least = 0);
double figure_at(const nlohmann::json& owner, const char* key);
const nlohmann::json::array_t& list_at(const nlohmann::json& owner, const char* key);
const nlohmann::json::object_t& members_in(const nlohmann::json& value, std::string_view key);
const nlohmann::json::object_t& members_at(const nlohmann::json& owner, const char* key);

/// A hash of the text, as sixteen hexadecimal digits that are the same on every machine.
std::string fingerprint_of(std::string_view text);
/// The same for a regular file, which is read in pieces. Throws kBadInput.
std::string fingerprint_of_file(const std::filesystem::path& file);

}  // namespace tosafuzz::results
