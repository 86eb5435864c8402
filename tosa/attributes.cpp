#include "tosa/attributes.h"

#include <array>

namespace tosafuzz::tosa {

std::span<const std::string_view> enum_names(NanMode /*tag*/) {
  static constexpr std::array<std::string_view, 3> kNames{"UNKNOWN", "PROPAGATE", "IGNORE"};
  return kNames;
}

std::span<const std::string_view> enum_names(ResizeMode /*tag*/) {
  static constexpr std::array<std::string_view, 3> kNames{"UNKNOWN", "NEAREST", "BILINEAR"};
  return kNames;
}

std::span<const std::string_view> enum_names(Rounding /*tag*/) {
  static constexpr std::array<std::string_view, 4> kNames{"UNKNOWN", "SINGLE_ROUND", "INEXACT_ROUND", "DOUBLE_ROUND"};
  return kNames;
}

}  // namespace tosafuzz::tosa
