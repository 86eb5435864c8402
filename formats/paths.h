#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

// Paths as users type them, and as they may appear in files that go to other people.
namespace tosafuzz::formats {

/// With $HOME in place of a leading "~", which no shell has expanded in a settings file or after "path=".
std::string expand_home(std::string path);

/// With one '#' for each run of digits, to tell a numbered file by its name: "input_#.npy".
std::string without_numbers(const std::string& name);

/// The text with each absolute path of this machine cut down to its last part. Of a path that begins with one of
/// `roots`, that root's own name and all below it stay.
std::string without_local_paths(std::string_view text, std::span<const std::filesystem::path> roots = {});

}  // namespace tosafuzz::formats
