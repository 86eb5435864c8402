#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reports/benchmarks.h"

// What Linux says of the machine and of processes.
namespace tosafuzz::bench {

/// From a file with lines of the form "key: value", such as /proc/cpuinfo.
std::optional<std::string> field_in(const char* file, std::string_view key);

/// A run that begins now, and has no results yet.
reports::BenchRun run_on_this_machine();

/// Runs a program, and gives the most bytes that it had resident. Throws unless it exits with 0.
int64_t peak_memory_of(std::vector<std::string> command);
/// Runs a command on one thread, without its output, and gives its processor time. Throws if it fails.
double cpu_seconds_of(std::vector<std::string> command);

/// Runs `work` `times` times, each on the next of the processors that this thread may use.
void take_processors_in_turn(int times, const std::function<void()>& work);

}  // namespace tosafuzz::bench
