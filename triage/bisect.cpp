#include "triage/bisect.h"

#include <numeric>
#include <vector>

namespace tosafuzz::triage {

Bisection bisect(size_t count, const std::function<Health(size_t)>& test) {
  Bisection result;
  // The change lies between the first and the last of these.
  std::vector<size_t> items(count);
  std::iota(items.begin(), items.end(), 0);
  const auto health_at = [&](size_t place) {
    const auto found = result.tested.find(items[place]);
    return found != result.tested.end() ? found->second : result.tested[items[place]] = test(items[place]);
  };
  while (!items.empty() && health_at(items.size() - 1) == Health::kUntestable) items.pop_back();
  while (!items.empty() && health_at(0) == Health::kUntestable) items.erase(items.begin());
  if (items.empty() || health_at(0) == health_at(items.size() - 1)) return result;
  while (items.size() > 2) {
    const size_t place = items.size() / 2;
    const auto middle = items.begin() + static_cast<int64_t>(place);
    if (health_at(place) == Health::kUntestable) {
      items.erase(middle);
    } else if (health_at(place) == health_at(0)) {
      items.erase(items.begin(), middle);
    } else {
      items.erase(middle + 1, items.end());
    }
  }
  result.before = items.front();
  result.after = items.back();
  return result;
}

}  // namespace tosafuzz::triage
