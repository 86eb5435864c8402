#include "generators/shapes.h"

#include <algorithm>
#include <utility>

namespace tosafuzz::generators {
namespace {

int64_t next_to(Choices& choices, std::initializer_list<int64_t> sizes) {
  const int64_t size = choices.one_of(sizes);
  return size + choices.one_of({0, 0, 1, -1});
}

int64_t draw_inner_size(Choices& choices, Sizes sizes, int rank, int axis) {
  if (sizes == Sizes::kTiny || sizes == Sizes::kLong) return choices.one_of({1, 1, 2, 3});
  if (axis == 0 && rank >= 4) return choices.percent(sizes == Sizes::kHighRank ? 45 : 15) ? choices.between(2, 3) : 1;
  if (sizes == Sizes::kTall && axis == std::max(rank - 3, 0)) return choices.between(16, 96);
  if (sizes == Sizes::kTall && axis == rank - 2) return choices.between(3, 40);
  if (sizes == Sizes::kRound) return next_to(choices, {2, 4, 8, 16});
  return choices.between(1, rank > 4 ? 4 : sizes == Sizes::kDeep ? 6 : 12);
}

int64_t draw_long_size(Choices& choices) {
  if (choices.percent(25)) return choices.between(32000, 70000);
  return next_to(choices, {128, 256, 256, 1024, 4096, 32768, 32769, 65536, 65536, 65537});
}

}  // namespace

int draw_rank(Choices& choices, Sizes sizes) {
  if (sizes == Sizes::kLowRank) return choices.one_of({2, 2, 1, 1, 0});
  if (sizes == Sizes::kHighRank) return choices.one_of({5, 5, 6});
  if (sizes == Sizes::kTall) return choices.one_of({4, 4, 4, 4, 4, 3});
  return choices.one_of({4, 4, 4, 4, 4, 4, 4, 4, 3, 3, 3, 2, 2, 2, 1, 1, 5, 6, 0});
}

int64_t draw_channels(Choices& choices, Sizes sizes) {
  switch (sizes) {
    case Sizes::kTiny:
    case Sizes::kLong: return choices.one_of({1, 1, 2, 3});
    case Sizes::kRound: return next_to(choices, {2, 4, 8, 16, 16, 16, 32, 64});
    case Sizes::kDeep:
      return choices.percent(50) ? choices.between(40, 400) : next_to(choices, {64, 128, 256, 256, 512});
    default: return choices.percent(35) ? choices.one_of({8, 15, 16, 17, 24, 31, 32, 33, 48}) : choices.between(1, 12);
  }
}

Shape draw_shape(Choices& choices, Sizes sizes, int rank) {
  if (rank == 0) return {};
  Shape shape(rank);
  for (int axis = 0; axis + 1 < rank; ++axis) shape[axis] = draw_inner_size(choices, sizes, rank, axis);
  const bool is_vector = rank == 1 && (sizes == Sizes::kUsual || sizes == Sizes::kLowRank);
  shape.back() = is_vector ? choices.between(1, 100) : draw_channels(choices, sizes);

  // One axis keeps its size while the others give way. Vela makes an operation for each batch, so that is never long.
  int64_t kept = rank - 1;
  if (sizes == Sizes::kTall) kept = std::max(rank - 3, 0);
  if (sizes == Sizes::kLong) {
    kept = choices.between(std::max(rank - 3, 0), rank - 1);
    shape[kept] = draw_long_size(choices);
  }
  const int64_t size = std::exchange(shape[kept], 1);
  while (element_count(shape) * size > budget_for(sizes).input_elements) {
    int64_t& longest = *std::ranges::max_element(shape);
    longest = (longest + 1) / 2;
  }
  shape[kept] = size;
  return shape;
}

Shape draw_factors(Choices& choices, int64_t size, int rank) {
  constexpr int64_t kMostBatches = 64;
  Shape shape(rank, 1);
  const int first = rank >= 4 && !choices.percent(15) ? 1 : 0;
  int64_t batches = 1;
  for (int64_t factor = 2; size > 1; ++factor) {
    if (factor * factor > size) factor = size;
    for (; size % factor == 0; size /= factor) {
      const int64_t axis = choices.between(batches * factor > kMostBatches ? std::max(rank - 3, 0) : first, rank - 1);
      shape[axis] *= factor;
      if (axis < rank - 3) batches *= factor;
    }
  }
  return shape;
}

}  // namespace tosafuzz::generators
