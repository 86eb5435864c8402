#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace tosafuzz::bench {

/// User and system time of this process, in seconds.
double own_cpu_seconds();
/// The same for those of its descendants that have ended and been waited for.
double children_cpu_seconds();
double wall_seconds();

/// Does a piece of work so many times, and gives the CPU seconds that this took.
using Contender = std::function<double(int64_t repeats)>;

Contender in_this_process(std::function<void()> work);

/// The contenders take equally many turns of about equal length, so that a change in the machine's speed reaches all of
/// them. Gives each one's seconds for doing its work once, in its quickest turn.
std::vector<double> take_turns(const std::vector<Contender>& contenders, bool quick);

}  // namespace tosafuzz::bench
