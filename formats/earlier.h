#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

// A command never writes over an earlier result in its --out folder, but moves it into a numbered folder there.
namespace tosafuzz::formats {

inline constexpr std::string_view kEarlierFolder = "tosafuzz-earlier";

/// The numbered folders within `out`, the newest first.
std::vector<std::filesystem::path> earlier_folders_in(const std::filesystem::path& out);

/// Moves things of `out` into one new numbered folder, which is made when it is first needed.
class SetAside {
 public:
  explicit SetAside(std::filesystem::path out) : out_(std::move(out)) {}

  /// `name` is relative to `out`, and stays the same in the new folder. It need not exist.
  void move(const std::filesystem::path& name);
  /// Empty if nothing has been moved.
  const std::filesystem::path& folder() const { return folder_; }

 private:
  std::filesystem::path out_;
  std::filesystem::path folder_;
};

}  // namespace tosafuzz::formats
