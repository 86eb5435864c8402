#include "npu_sim/u55/scaling.h"

namespace tosafuzz::npu_sim::u55 {

std::vector<bulk::Factor> factors_of(std::span<const ScaleRecord> records, Rounder rounder) {
  const auto factor_of = [&](const ScaleRecord& record) {
    const auto addend = [&](bool is_negative) {
      return static_cast<int64_t>(rounding_addend(rounder, record.shift, is_negative));
    };
    return bulk::Factor{record.bias, record.scale, addend(true), addend(false), record.shift};
  };
  std::vector<bulk::Factor> factors(records.size());
  std::ranges::transform(records, factors.begin(), factor_of);
  return factors;
}

void scale_all(std::span<int64_t> values, std::span<const ScaleRecord> records, Rounder rounder, kernels::Path path) {
  if (records.size() == 1 && records.front() == ScaleRecord{}) return;
  if (path == kernels::Path::kVector && bulk::scale(values, factors_of(records, rounder))) return;
  for (auto sum = values.begin(); sum != values.end();) {
    for (const ScaleRecord& record : records) {
      *sum = scaled(*sum + record.bias, record.scale, record.shift, rounder);
      ++sum;
    }
  }
}

}  // namespace tosafuzz::npu_sim::u55
