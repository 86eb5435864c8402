#pragma once

#include <algorithm>
#include <cmath>

#include "frontends/lowering/site.h"

// The tables with which TensorFlow Lite's kernels apply a real function to quantised values.
namespace tosafuzz::frontends {

/// Saturates far beyond any result's range.
inline int64_t nearest(double number) { return std::llround(std::clamp(number, -1e9, 1e9)); }

/// The 8-bit result of `function`, which takes a float or a double, for one stored value of operand 0.
template <class Function>
int64_t table_entry(const Site& s, int64_t stored, bool is_single, const Function& function) {
  const int64_t steps = stored - s.in(0).zero_point();
  if (is_single) {
    const float y = function(s.in(0).scale() * static_cast<float>(steps));
    return nearest(y == 0 ? 0 : y * (1 / s.out().scale())) + s.out().zero_point();
  }
  const double y = function(double{s.in(0).scale()} * static_cast<double>(steps));
  return nearest(static_cast<double>(s.out().zero_point()) + y / s.out().scale());
}

/// 513 samples of a function, in steps of 1 / `unit`. Each is moved by half of the error that a straight line leaves in
/// the middle of the interval after it.
template <class Real, class Function>
Shape samples_of(const Function& function, Real first, Real last, Real unit) {
  const Real step = (last - first) / 512;
  Shape table;
  for (int i = 0; i <= 512; ++i) {
    const auto at = [&](int index) {
      return index == 512 && i == 512 ? last : first + static_cast<Real>(index) * step;
    };
    const Real sample = std::round(function(at(i)) * unit);
    const Real line = std::round((function(at(i + 1)) * unit + sample) / 2);
    const Real bias = i < 512 ? std::round((line - std::round(function(at(i) + step / 2) * unit)) / 2) : 0;
    table.push_back(std::clamp<int64_t>(nearest(std::isnan(bias) ? sample : sample - bias), INT16_MIN, INT16_MAX));
  }
  return table;
}

}  // namespace tosafuzz::frontends
