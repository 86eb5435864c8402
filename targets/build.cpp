#include "targets/build.h"

#include <xxhash.h>

#include <array>
#include <fstream>

#include "formats/file.h"

namespace tosafuzz::targets {
namespace {

/// Reads in pieces, since a compiler's library can be larger than the limit on input files.
uint64_t hash_file(const std::filesystem::path& file, uint64_t hash) {
  std::ifstream stream(file, std::ios::binary);
  std::array<char, 1 << 16> piece{};
  while (stream.read(piece.data(), piece.size()).gcount() > 0) {
    hash = XXH3_64bits_withSeed(piece.data(), stream.gcount(), hash);
  }
  return hash;
}

}  // namespace

Build build_of(const Target& target, const std::string& label) {
  uint64_t number = 0;
  for (const std::filesystem::path& path : target.backend().files()) {
    if (!formats::is_folder(path)) number = hash_file(path, number);
    for (const std::filesystem::path& name : formats::files_below(path)) {
      // Python writes these files when it first runs, with a time and a path in them.
      if (name.extension() != ".pyc") number = hash_file(path / name, number);
    }
  }
  const std::string hash = fmt::format("{:016x}", number);
  const std::string name = fmt::format("{}{}{:.8}", target.version(), target.version().empty() ? "" : "@", hash);
  return {target.name(), label.empty() ? name : label, hash};
}

TargetPtr target_if_unchanged(const Build& build) {
  return attempt([&] {
           TargetPtr target = make_target(build.target);
           return build_of(*target).hash == build.hash ? target : nullptr;
         })
      .value_or(nullptr);
}

}  // namespace tosafuzz::targets
