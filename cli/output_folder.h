#pragma once

#include <map>

#include "cli/commands.h"
#include "formats/earlier.h"

namespace tosafuzz::cli {

/// The --out folder of run, check, sim and profile. It ends up with this run's outputs and no other's. It lists what it
/// writes in a private file, and so can tell its own earlier outputs, which it removes, from anyone else's, which it
/// sets aside.
class OutputFolder {
 public:
  /// Without --out it does nothing. A file that the arguments name as an input is never removed.
  explicit OutputFolder(const Arguments& arguments);

  explicit operator bool() const { return folder_.has_value(); }
  /// Returns the file's path.
  std::string write(const std::string& name, ByteView bytes);
  /// Where to prepare a file that is too large for write(), in any process.
  std::filesystem::path staged(const std::string& name) const;
  /// Moves the staged file into the folder, and returns its path.
  std::string adopt(const std::string& name);

 private:
  std::filesystem::path make_room(const std::string& name);
  void list(const std::string& name, std::string fingerprint);
  std::filesystem::path list_file() const;

  std::optional<std::filesystem::path> folder_;
  formats::SetAside earlier_;
  std::map<std::string, std::string> written_;  // A hash, by name.
};

/// Throws kBadInput if writing `output` would replace a file that the arguments name as an input.
void refuse_to_overwrite_input(const Arguments& arguments, const std::filesystem::path& output);

}  // namespace tosafuzz::cli
