#include "generators/choices.h"

#include <numeric>
#include <utility>

namespace tosafuzz::generators {

size_t Choices::weighted(std::span<const int> weights) {
  int64_t rest = between(0, std::accumulate(weights.begin(), weights.end(), 0) - 1);
  size_t index = 0;
  while (rest >= weights[index]) rest -= weights[index++];
  return index;
}

std::vector<int64_t> Choices::permutation(int64_t count) {
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = 0; i + 1 < count; ++i) std::swap(order[i], order[between(i, count - 1)]);
  return order;
}

uint64_t ByteChoices::below(uint64_t count) {
  uint64_t value = 0;
  for (uint64_t rest = count - 1; rest > 0 && !bytes_.empty(); rest >>= 8) {
    value = value << 8 | bytes_.front();
    bytes_ = bytes_.subspan(1);
  }
  return value % count;
}

}  // namespace tosafuzz::generators
