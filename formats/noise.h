#pragma once

#include <cstdint>
#include <span>

#include "formats/bytes.h"

namespace tosafuzz::formats {

/// Pseudo-random bits (the SplitMix64 algorithm). Unlike <random>'s distributions they are the same on every machine,
/// and seeding is free.
class Noise {
 public:
  explicit Noise(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t z = state_ += kStep;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  /// As if next() had been called so often.
  void skip(uint64_t draws) { state_ += draws * kStep; }

  /// A number in [0, count).
  uint64_t below(uint64_t count) {
    __extension__ using Wide = unsigned __int128;
    return static_cast<uint64_t>(Wide{next()} * count >> 64);
  }

  void fill(std::span<uint8_t> bytes) {
    size_t i = 0;
    for (; i + 8 <= bytes.size(); i += 8) store(&bytes[i], next());
    for (; i < bytes.size(); ++i) bytes[i] = static_cast<uint8_t>(next());
  }

 private:
  static constexpr uint64_t kStep = 0x9E3779B97F4A7C15;

  uint64_t state_;
};

/// The seed of the `index`-th of many unrelated sequences that stem from `seed`.
inline uint64_t derive_seed(uint64_t seed, uint64_t index) { return Noise(Noise(seed).next() + index).next(); }

}  // namespace tosafuzz::formats
