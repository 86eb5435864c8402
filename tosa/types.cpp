#include "tosa/types.h"

#include <algorithm>
#include <array>

#include "formats/bytes.h"

namespace tosafuzz::tosa {
namespace {

constexpr int64_t kInt48Max = (int64_t{1} << 47) - 1;

constexpr std::array<DTypeInfo, 18> kDTypes{{
    {DType::kNone, "none", 8, {'V', 1}, 0, 0, false},
    {DType::kBool, "bool", 8, {'b', 1}, 0, 1, false},
    {DType::kInt4, "i4", 4, {'i', 1}, -7, 7, false},  // The specification leaves out -8.
    {DType::kInt8, "i8", 8, {'i', 1}, INT8_MIN, INT8_MAX, false},
    {DType::kInt16, "i16", 16, {'i', 2}, INT16_MIN, INT16_MAX, false},
    {DType::kInt32, "i32", 32, {'i', 4}, INT32_MIN, INT32_MAX, false},
    {DType::kInt48, "i48", 48, {'i', 8}, -kInt48Max - 1, kInt48Max, false},
    {DType::kFp32, "fp32", 32, {'f', 4}, INT32_MIN, INT32_MAX, true},
    {DType::kFp16, "fp16", 16, {'f', 2}, INT16_MIN, INT16_MAX, true},
    {DType::kBf16, "bf16", 16, {'V', 2}, INT16_MIN, INT16_MAX, true},
    {DType::kShape, "shape", 64, {'i', 8}, INT64_MIN, INT64_MAX, false},
    {DType::kFp8E4M3, "fp8e4m3", 8, {'V', 1}, INT8_MIN, INT8_MAX, true},
    {DType::kFp8E5M2, "fp8e5m2", 8, {'u', 1}, INT8_MIN, INT8_MAX, true},
    {DType::kFp6E2M3, "fp6e2m3", 6, {'u', 1}, -32, 31, true},
    {DType::kFp6E3M2, "fp6e3m2", 6, {'u', 1}, -32, 31, true},
    {DType::kFp4E2M1, "fp4e2m1", 4, {'u', 1}, -8, 7, true},
    {DType::kFp8UE8M0, "fp8ue8m0", 8, {'V', 1}, INT8_MIN, INT8_MAX, true},
    {DType::kInt64, "i64", 64, {'i', 8}, INT64_MIN, INT64_MAX, false},
}};

}  // namespace

std::span<const DTypeInfo> all_dtypes() { return kDTypes; }

int64_t element_of_bits(DType dtype, uint64_t bits) {
  return dtype == DType::kBool ? static_cast<int64_t>(bits & 1) : sign_extend(bits, info(dtype).bits);
}

const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }

std::optional<DType> dtype_named(std::string_view name) {
  const auto* found = std::ranges::find(kDTypes, name, &DTypeInfo::name);
  return found == kDTypes.end() ? std::nullopt : std::optional(found->dtype);
}

std::optional<DType> dtype_numbered(uint32_t number) {
  for (const DTypeInfo& type : kDTypes) {
    if (static_cast<uint32_t>(type.dtype) == number) return type.dtype;
  }
  return std::nullopt;
}

std::string to_string(const TensorType& type) { return std::string(name_of(type.dtype)) + format_list(type.shape); }

}  // namespace tosafuzz::tosa
