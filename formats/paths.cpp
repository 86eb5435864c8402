#include "formats/paths.h"

#include <cctype>
#include <cstdlib>

#include "formats/file.h"

namespace tosafuzz::formats {
namespace {

/// Whether a slash after this character could begin an absolute path. A tensor's name follows a '%'.
bool may_precede_path(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) == 0 && !std::string_view("%._-/~").contains(c);
}

/// How much of `text`, which begins with a slash, is folders of this machine.
size_t length_of_folders(std::string_view text, std::span<const std::filesystem::path> roots) {
  text = text.substr(0, text.find('\n'));
  for (const std::filesystem::path& root : roots) {
    const std::string_view name(root.native().data(), root.native().find_last_not_of('/') + 1);
    if (root.is_absolute() && !name.empty() && text.starts_with(name)) return name.rfind('/') + 1;
  }
  // Folders that exist may have any character in their names.
  size_t length = 0;
  for (size_t next = text.find('/', 1); next != std::string_view::npos && next > 1 && is_folder(text.substr(0, next));
       next = text.find('/', next + 1)) {
    length = next + 1;
  }
  if (length == 0) return 0;
  // Those below them may be temporary ones that are gone.
  const std::string_view word = text.substr(0, text.find_first_of(" \t'\":,()", length));
  return std::max(length, word.rfind('/') + 1);
}

}  // namespace

std::string expand_home(std::string path) {
  const char* home = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  return home != nullptr && (path == "~" || path.starts_with("~/")) ? path.replace(0, 1, home) : path;
}

std::string without_numbers(const std::string& name) {
  std::string result;
  for (size_t i = 0; i < name.size(); ++i) {
    const auto is_digit = [&](size_t at) { return name[at] >= '0' && name[at] <= '9'; };
    if (!is_digit(i) || !is_digit(i + 1)) result += is_digit(i) ? '#' : name[i];
  }
  return result;
}

std::string without_local_paths(std::string_view text, std::span<const std::filesystem::path> roots) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '/' && (i == 0 || may_precede_path(text[i - 1]))) i += length_of_folders(text.substr(i), roots);
    if (i < text.size()) result += text[i];
  }
  return result;
}

}  // namespace tosafuzz::formats
