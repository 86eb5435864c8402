#pragma once

#include <filesystem>

namespace tosafuzz::formats {

/// The hidden folder in which tosafuzz keeps its own files, within a folder of results.
inline constexpr std::string_view kPrivateFolder = ".tosafuzz";
inline std::filesystem::path private_folder_in(const std::filesystem::path& out) { return out / kPrivateFolder; }

/// The folder of the cases that have reached new edges of an instrumented compiler, in a campaign or a store.
inline constexpr std::string_view kFeedbackFolder = "tosafuzz-feedback";

/// An empty folder in the hidden one, in which to prepare one for replace_folder().
std::filesystem::path fresh_staging_folder(const std::filesystem::path& out);

/// The sole use of a folder of results. It ends with this object, or with the process however that dies.
class Workplace {
 public:
  /// Makes the folder, and removes what a killed run left half written. Throws kBadInput if another process has it.
  explicit Workplace(const std::filesystem::path& out);
  Workplace(const Workplace&) = delete;
  Workplace& operator=(const Workplace&) = delete;
  ~Workplace();

 private:
  int lock_ = -1;
};

}  // namespace tosafuzz::formats
