#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

// Values of options. Each throws kBadInput, naming the option.
namespace tosafuzz::cli {

uint64_t parse_number(std::string_view option, std::string_view text, uint64_t min = 0, uint64_t max = UINT64_MAX);

/// "90" (seconds), "30s", "10m", "1.5h", "1h30m", "2d"
std::chrono::duration<double> parse_duration(std::string_view option, std::string_view text);

/// Throws unless there are at most as many --input files as the model has inputs.
void check_input_count(size_t given, size_t inputs);

}  // namespace tosafuzz::cli
