#pragma once

#include <filesystem>
#include <vector>

#include "formats/bytes.h"
#include "formats/error.h"

namespace tosafuzz::formats {

/// For a file or a folder that cannot be written, as on a full disk.
inline constexpr Cause kCannotWrite{ErrorKind::kBadInput, "cannot write"};

/// Whether a file must be on the disk before it takes another's place, so that one of the two survives a power cut.
enum class Durability : uint8_t { kCached, kSynced };

/// The whole file. Throws kBadInput with the path in its message.
Bytes read_file(const std::filesystem::path& path);

/// Writes the whole file under a temporary name and renames it, so a reader never sees a part. Makes missing folders.
void write_file(const std::filesystem::path& path, ByteView bytes, Durability durability = Durability::kCached);

/// Throws now what write_file() would throw later for the lack of a folder or of permission. Makes missing folders.
void check_writable(const std::filesystem::path& path);

/// Whether both are files with the same bytes.
bool have_same_bytes(const std::filesystem::path& a, const std::filesystem::path& b);

/// The files at any depth in a folder, relative to it and in order. Links count as files. None if it is no folder.
std::vector<std::filesystem::path> files_below(const std::filesystem::path& folder);

/// Whether it is named as those are that write_file() has yet to rename.
bool is_unfinished(const std::filesystem::path& file);

void make_folder(const std::filesystem::path& path);

/// Puts the folder `from` in the place of `to`, whose old contents are removed. Where the file system can exchange two
/// names, a reader sees the whole of one or of the other.
void replace_folder(const std::filesystem::path& from, const std::filesystem::path& to);

/// A name for a temporary folder that is not made yet, and that no one can guess.
std::filesystem::path unused_temporary_path();
/// From now on, this process and those that it forks keep their temporary folders in `root`. It is made when it is
/// first needed.
void confine_temporary_folders(std::filesystem::path root);

/// A new folder among the system's temporary files, which goes away with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Like their namesakes in std::filesystem, but a path that cannot be examined is simply not there.
bool path_exists(const std::filesystem::path& path);
bool is_folder(const std::filesystem::path& path);

}  // namespace tosafuzz::formats
