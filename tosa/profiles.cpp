#include "tosa/profiles.h"

#include <array>

namespace tosafuzz::tosa {

std::span<const PartName> part_names() {
  static constexpr auto kNames = std::to_array<PartName>({{part::kInteger, "int"},
                                                          {part::kFloat, "fp"},
                                                          {part::kInt16, "int16"},
                                                          {part::kInt4, "int4"},
                                                          {part::kDoubleRound, "doubleround"},
                                                          {part::kInexactRound, "inexactround"},
                                                          {part::kBf16, "bf16"},
                                                          {part::kFp8E4M3, "fp8e4m3"},
                                                          {part::kFp8E5M2, "fp8e5m2"},
                                                          {part::kFft, "fft"},
                                                          {part::kControlFlow, "controlflow"},
                                                          {part::kVariable, "variable"},
                                                          {part::kDynamic, "dynamic"},
                                                          {part::kShape, "shape"},
                                                          {part::kInt64, "int64"},
                                                          {part::kBlockScaled, "mxfp"},
                                                          {part::kDraft, "draft"}});
  return kNames;
}

}  // namespace tosafuzz::tosa
