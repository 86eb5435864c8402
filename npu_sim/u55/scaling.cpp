#include "npu_sim/u55/scaling.h"

#include <vector>

#include "npu_sim/bulk.h"

namespace tosafuzz::npu_sim::u55 {
namespace {

bool scale_in_bulk(std::span<int64_t> values, std::span<const ScaleRecord> records, Rounding rounding) {
  const auto factor_of = [&](const ScaleRecord& record) {
    const auto half = static_cast<int64_t>(uint64_t{1} << record.shift >> 1);
    const int64_t second = rounding == Rounding::kDouble && record.shift > 31 ? 1 << 30 : 0;
    return bulk::Factor{record.bias, record.scale, half - second, half + second, record.shift};
  };
  std::vector<bulk::Factor> factors(records.size());
  std::ranges::transform(records, factors.begin(), factor_of);
  return bulk::scale(values, factors);
}

}  // namespace

void scale_all(std::span<int64_t> values, std::span<const ScaleRecord> records, Rounding rounding, kernels::Path path) {
  if (records.size() == 1 && records.front() == ScaleRecord{}) return;
  if (path == kernels::Path::kVector && scale_in_bulk(values, records, rounding)) return;
  for (auto sum = values.begin(); sum != values.end();) {
    for (const ScaleRecord& record : records) {
      *sum = scaled(*sum + record.bias, record.scale, record.shift, rounding);
      ++sum;
    }
  }
}

}  // namespace tosafuzz::npu_sim::u55
