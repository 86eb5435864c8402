#pragma once

#include <array>
#include <cstdint>

#include <string>
#include <vector>

#include "generators/support.h"

// What a graph holds, in the terms that coverage is counted in.
namespace tosafuzz::generators {

/// An operator's type row; or two or three operators, each of which reads the result of the one before.
struct Feature {
  uint8_t length = 1;
  std::array<tosa::Op, 3> ops{};
  uint8_t row = 0;

  static Feature of(Form form);
  static Feature of(tosa::Op a, tosa::Op b) { return {2, {a, b}}; }
  static Feature of(tosa::Op a, tosa::Op b, tosa::Op c) { return {3, {a, b, c}}; }
  auto operator<=>(const Feature&) const = default;
};

/// "CONV2D i8 i4 i32", "CONV2D fp16 fp16 fp16 acc fp32", or "SLICE > CONV2D".
std::string name_of(const Feature& feature);

/// Sorted, and each once.
std::vector<Feature> features_of(const tosa::Graph& graph);

/// Those that types and ranks allow within `support`, sorted.
std::vector<Feature> possible_features(const Support& support);

/// How many graphs held each feature, up to 255.
class Tally {
 public:
  void add(const Feature& feature);
  int count(const Feature& feature) const {
    const size_t index = index_of(feature);
    return rows_[places_[index / kSide]][index % kSide];
  }
  /// How much to favour a feature: from 1 for a common one up to 1 + `most` for one that no graph has held.
  int novelty(const Feature& feature, int most) const { return 1 + most / (1 + count(feature)); }

  /// The counts that are not zero, as bytes that unpack() takes.
  Bytes pack() const;
  /// For a tally that is still empty.
  void unpack(ByteView packed);

 private:
  /// No operator has the number 0, which leaves room for pairs and rows among the triples.
  static constexpr size_t kSide = tosa::kOperatorCount + 1;
  static size_t index_of(const Feature& feature);

  uint8_t& at(size_t index);

  /// Few rows of counts are in use, and each worker unpacks several tallies. The first row is the zeros of all others.
  std::vector<std::array<uint8_t, kSide>> rows_{1};
  std::vector<uint16_t> places_ = std::vector<uint16_t>(kSide * kSide);
};

}  // namespace tosafuzz::generators
