#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "formats/noise.h"

namespace tosafuzz::generators {

/// The sequence of choices that the generator is a pure function of.
///
/// C++ leaves the order of a call's arguments, and of an operator's operands, to the compiler. So that a case is the
/// same on every machine, never draw twice in one expression, other than in a braced list or across &&, || or ?:.
class Choices {
 public:
  Choices() = default;
  Choices(const Choices&) = delete;
  Choices& operator=(const Choices&) = delete;
  virtual ~Choices() = default;

  /// A number in [0, count).
  virtual uint64_t below(uint64_t count) = 0;

  /// A number in [min, max].
  int64_t between(int64_t min, int64_t max) { return min + static_cast<int64_t>(below(max - min + 1)); }
  bool percent(int chance) { return between(1, 100) > 100 - chance; }
  /// A seed for bulk data, which would otherwise use up a sequence of bytes at once.
  uint64_t seed() { return below(uint64_t{1} << 32); }

  template <class T>
  T one_of(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }
  template <class T>
  const T& one_of(const std::vector<T>& options) {
    return options[below(options.size())];
  }

  /// An index, drawn in proportion to the weights, which must not all be 0.
  size_t weighted(std::span<const int> weights);
  /// 0 to count - 1, in a drawn order.
  std::vector<int64_t> permutation(int64_t count);
};

class SeededChoices final : public Choices {
 public:
  explicit SeededChoices(uint64_t seed) : noise_(seed) {}
  uint64_t below(uint64_t count) override { return noise_.below(count); }

 private:
  formats::Noise noise_;
};

/// Choices spelled out as bytes, for RapidCheck and libFuzzer. Once they run out every choice is 0.
class ByteChoices final : public Choices {
 public:
  explicit ByteChoices(ByteView bytes) : bytes_(bytes) {}
  uint64_t below(uint64_t count) override;

 private:
  ByteView bytes_;
};

}  // namespace tosafuzz::generators
