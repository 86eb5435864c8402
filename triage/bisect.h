#pragma once

// Binary search over any ordered list, such as builds, where some items may be untestable.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

namespace tosafuzz::triage {

enum class Health : uint8_t { kGood, kBad, kUntestable };

struct Bisection {
  /// What each item that was tested turned out to be.
  std::map<size_t, Health> tested;
  /// The last testable item that is like the first, and the next testable one. Both are unset if the first and last
  /// testable items are alike.
  std::optional<size_t> before, after;
};

/// Finds a place where the items change from good to bad, or from bad to good. It tests each item at most once.
Bisection bisect(size_t count, const std::function<Health(size_t)>& test);

}  // namespace tosafuzz::triage
