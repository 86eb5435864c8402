#pragma once

#include <filesystem>

#include "formats/bytes.h"

namespace tosafuzz::formats {

/// The whole file. Throws kBadInput with the path in its message.
Bytes read_file(const std::filesystem::path& path);

/// Writes the whole file under a temporary name and renames it, so a reader never sees a part. Makes missing folders.
void write_file(const std::filesystem::path& path, ByteView bytes);

void make_folder(const std::filesystem::path& path);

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
