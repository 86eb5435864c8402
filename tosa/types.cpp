#include "tosa/types.h"

#include <algorithm>
#include <array>

#include "formats/bytes.h"

namespace tosafuzz::tosa {
int64_t element_of_bits(DType dtype, uint64_t bits) {
  return dtype == DType::kBool ? static_cast<int64_t>(bits & 1) : sign_extend(bits, info(dtype).bits);
}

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
