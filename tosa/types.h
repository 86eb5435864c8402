#pragma once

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

std::span<const DTypeInfo> all_dtypes();
const DTypeInfo& info(DType dtype);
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
