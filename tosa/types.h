#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/array.h"

namespace tosafuzz::tosa {

/// Element types, numbered as in a TOSA 1.0 file. Those from kFp6E2M3 on are the 1.1 draft's.
enum class DType : uint8_t {
  kNone = 0,
  kBool,
  kInt4,
  kInt8,
  kInt16,
  kInt32,
  kInt48,
  kFp32,
  kFp16,
  kBf16,
  kShape,
  kFp8E4M3,
  kFp8E5M2,
  kFp6E2M3,
  kFp6E3M2,
  kFp4E2M1,
  kFp8UE8M0,  // The scale of a block, which is a power of two.
  kInt64,
};

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  int bits;                     // In a .tosa file.
  formats::NumberType storage;  // In memory and in a .npy file, as Arm's tools have it.
  int64_t min, max;             // Floats are held as their bits, so for them this is the range of those.
  bool is_float;
};

inline constexpr int64_t kInt48Max = (int64_t{1} << 47) - 1;

inline constexpr std::array<DTypeInfo, 18> kDTypes{{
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

inline std::span<const DTypeInfo> all_dtypes() { return kDTypes; }
inline const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }
std::optional<DType> dtype_named(std::string_view name);
std::optional<DType> dtype_numbered(uint32_t number);

inline std::string_view name_of(DType dtype) { return info(dtype).name; }
inline int storage_size(DType dtype) { return info(dtype).storage.size; }

/// Whether only the block-scaled operators take this type.
inline bool is_block_type(DType dtype) { return dtype >= DType::kFp6E2M3 && dtype <= DType::kFp8UE8M0; }

/// The element, as a Tensor holds it, that the low bits of `bits` encode.
int64_t element_of_bits(DType dtype, uint64_t bits);

/// Calls `body.operator()<T>()`, where T is the signed integer that holds one element in memory.
template <class Body>
decltype(auto) with_storage_type(DType dtype, const Body& body) {
  switch (storage_size(dtype)) {
    case 1: return body.template operator()<int8_t>();
    case 2: return body.template operator()<int16_t>();
    case 4: return body.template operator()<int32_t>();
    default: return body.template operator()<int64_t>();
  }
}

/// A value of type shape_t is a rank-1 tensor of DType::kShape, which may be empty.
struct TensorType {
  DType dtype = DType::kNone;
  Shape shape;

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t size() const { return element_count(shape); }
  int64_t storage_bytes() const { return size() * storage_size(dtype); }
  bool operator==(const TensorType&) const = default;
};

/// "i8[1,8,8,3]"
std::string to_string(const TensorType& type);

}  // namespace tosafuzz::tosa
