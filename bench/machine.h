#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What Linux says of the machine and of processes.
namespace tosafuzz::bench {

/// From a file with lines of the form "key: value", such as /proc/cpuinfo.
std::optional<std::string> field_in(const char* file, std::string_view key);

/// Runs a program, and gives the most bytes that it had resident. Throws unless it exits with 0.
int64_t peak_memory_of(std::vector<std::string> command);

}  // namespace tosafuzz::bench
