#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "generators/choices.h"
#include "tosa/operators.h"

// Swarm testing: each graph has a style of its own, since a fault that needs much of one thing seldom shows in a graph
// that has a little of everything.
namespace tosafuzz::generators {

enum class Sizes : uint8_t {
  kUsual,     // Small images, with channels around the NPU's 8 and 16.
  kTiny,      // 1 to 3, so that many axes are units.
  kRound,     // Powers of two and their neighbours.
  kLowRank,   // Ranks 0 to 2.
  kHighRank,  // Ranks 5 and 6.
  kTall,      // Maps of many blocks, which a compiler cuts into stripes.
  kDeep,      // Hundreds of channels.
  kLong,      // One axis next to 256, 32,768 or 65,536.
};

enum class Values : uint8_t {
  kUniform,
  kEnds,      // The ends of the range, their neighbours, and zeros.
  kSmall,     // Next to zero, which makes equal operands and rounding ties common.
  kSameSign,  // Large and of one sign, so that sums grow as fast as they can.
  kSparse,    // At least two zeros in every four, and few different values.
};

/// As it stands, it favours nothing. Each number is a chance in 100.
struct Style {
  /// Operators that are left out, and operators that are drawn more often.
  std::vector<tosa::Op> absent;
  std::vector<tosa::Op> favoured;
  Sizes sizes = Sizes::kUsual;
  Values values = Values::kUniform;

  int zero_points = 75;        // Other than 0.
  int branches = 20;           // An operator reads an earlier value than the latest.
  int inner_outputs = 4;       // A result that is read is an output too.
  int constant_parts = 2;      // An operator begins a part that is constant throughout.
  int constant_operands = 55;  // A new operand is a constant, not an input.
  int patterns = 0;            // A step adds a pattern, not one operator.
  int kin = 0;                 // An operator follows its own kind or its inverse.
  int extreme_windows = 0;     // A stride, dilation, padding or kernel is past what an NPU does in one go.
  int aimed = 0;               // A scale or an operand is chosen to hit a tie or to be nearly equal.
  int idle = 0;                // An operator's attributes make it do nothing.
  int splats = 0;              // A new tensor has one value throughout.
  int constant_inputs = 0;     // What would be an input is a constant.
  bool is_even = false;        // Every operator is as likely as any other.

  bool operator==(const Style&) const = default;
};

/// Sets one chance of the style until the end of the scope.
class Leaning {
 public:
  Leaning(int& chance, int value) : chance_(chance), before_(std::exchange(chance, value)) {}
  Leaning(const Leaning&) = delete;
  Leaning& operator=(const Leaning&) = delete;
  ~Leaning() { chance_ = before_; }

 private:
  int& chance_;
  int before_;
};

/// Choices of 0 give the default style.
Style draw_style(Choices& choices);

/// What one operator may cost.
struct Budget {
  int64_t input_elements;
  int64_t result_elements;
  int64_t products;
  int64_t weights;
  int operators;  // In the graph.
};

Budget budget_for(Sizes sizes);

}  // namespace tosafuzz::generators
