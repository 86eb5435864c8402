#pragma once

#include <memory>
#include <string>

#include <map>
#include "formats/stream.h"

struct zip;

namespace tosafuzz::formats {

bool is_zip(ByteView file);

/// Returns a zip archive of the members, which are given by name.
Bytes write_zip(const std::map<std::string, Bytes>& members);

/// The members of a zip archive. One in memory must outlive the reader. Every failure is kBadInput.
class ZipReader {
 public:
  explicit ZipReader(ByteView file);
  explicit ZipReader(const std::filesystem::path& path);

  std::vector<std::string> names() const;
  bool has(const std::string& name) const;
  Bytes read(const std::string& name) const;
  /// The stream keeps the archive open. It compares the checksum when its last byte is read.
  Stream open(const std::string& name) const;

 private:
  std::shared_ptr<zip> archive_;
  size_t file_size_;
};

}  // namespace tosafuzz::formats
