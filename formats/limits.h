#pragma once

#include <cstdint>
#include <string_view>

#include "formats/error.h"

// What tosafuzz refuses to take on, whatever a format allows. docs/files.md lists these. They hold for the whole
// process and those that it forks, and start as $TOSAFUZZ_LIMITS sets them: while that is malformed, every function
// here throws kBadInput.
namespace tosafuzz::formats {

/// For a verified graph or a well-formed stream that is too large. It is never a target's fault.
inline constexpr Cause kBeyondLimit{ErrorKind::kUnsupported, "beyond a size limit of tosafuzz"};

enum class Limit : uint8_t {
  kFile,         // Bytes.
  kPipe,         // Bytes of a file whose size is not known beforehand.
  kUnfolding,    // How many times its own size a file may come to, by sharing or compressing its parts.
  kTensor,       // Bytes.
  kMemory,       // Bytes of all tensors that a model needs at one time.
  kOperators,    // Of one model, with its subgraphs and without its constants.
  kNesting,      // Levels of subgraphs, or of JSON.
  kPositions,    // In one list that importing a TFLite layer needs.
  kSteps,        // Multiply-adds, or window positions, in one operator or one simulated operation.
  kLoopTrips,    // Of all loops in one run.
  kLoopWork,     // Operators that those loops run, each counted once more for every kStepsPerLoopWork.
  kRegion,       // Bytes of one region that the simulator makes.
  kNpuElements,  // Of one feature map or one weight set in a simulated operation.
  kCommands,     // That one stream executes.
};

inline constexpr int64_t kStepsPerLoopWork = 1024;

int64_t limit(Limit which);

/// Takes "NAME=VALUE", or several with commas between them. Throws kBadInput, and then changes none.
void set_limits(std::string_view list);

/// Sets limits for as long as it lives.
class ScopedLimits {
 public:
  explicit ScopedLimits(std::string_view list);
  ScopedLimits(const ScopedLimits&) = delete;
  ScopedLimits& operator=(const ScopedLimits&) = delete;
  ~ScopedLimits();

 private:
  std::string before_;
};

/// All limits as they stand, in the form that set_limits() takes.
std::string current_limits();

/// `what` ends in a comparative, such as "the file is larger". The limit and the way to raise it follow.
[[noreturn]] void fail_at_limit(Limit which, Cause cause, std::string_view what);

inline void check_limit(Limit which, int64_t amount, Cause cause, std::string_view what) {
  if (amount > limit(which)) fail_at_limit(which, cause, what);
}

/// Counts what a file comes to as it is read, and throws kBadInput past Limit::kUnfolding.
class Unfolding {
 public:
  explicit Unfolding(size_t file_size);

  void add(uint64_t bytes) {
    if (bytes > left_) fail_at_limit(Limit::kUnfolding, ErrorKind::kBadInput, "the file unfolds to more");
    left_ -= bytes;
  }

 private:
  uint64_t left_;
};

/// A positive amount such as 500, 1.5M or 2GiB, in powers of 1,024. Throws kBadInput, naming `option`.
int64_t parse_size(std::string_view option, std::string_view text);

}  // namespace tosafuzz::formats
