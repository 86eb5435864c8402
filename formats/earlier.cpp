#include "formats/earlier.h"

#include <charconv>
#include <map>

#include "formats/file.h"

namespace tosafuzz::formats {
namespace {

std::map<uint32_t, std::filesystem::path> numbered_folders(const std::filesystem::path& out) {
  std::map<uint32_t, std::filesystem::path> folders;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(out / kEarlierFolder, error)) {
    const std::string name = entry.path().filename();
    uint32_t number = 0;
    if (std::from_chars(name.data(), name.data() + name.size(), number).ec == std::errc()) {
      folders[number] = entry.path();
    }
  }
  return folders;
}

}  // namespace

std::vector<std::filesystem::path> earlier_folders_in(const std::filesystem::path& out) {
  std::vector<std::filesystem::path> folders;
  for (auto& [number, folder] : numbered_folders(out)) folders.insert(folders.begin(), std::move(folder));
  return folders;
}

void SetAside::move(const std::filesystem::path& name) {
  std::error_code error;
  if (!std::filesystem::exists(std::filesystem::symlink_status(out_ / name, error))) return;
  if (folder_.empty()) {
    const auto taken = numbered_folders(out_);
    folder_ = out_ / kEarlierFolder / std::to_string(taken.empty() ? 1 : uint64_t{taken.rbegin()->first} + 1);
  }
  make_folder((folder_ / name).parent_path());
  std::filesystem::rename(out_ / name, folder_ / name, error);
  if (error) {
    fail(kCannotWrite, "{}: cannot move it to {}: {}", (out_ / name).string(), folder_.string(), error.message());
  }
}

}  // namespace tosafuzz::formats
