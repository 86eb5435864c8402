#pragma once

#include <span>
#include <string>

#include "targets/mlir/pipeline.h"

// MLIR has no passes for tiling or vectorisation. It has transforms, which a schedule within the module applies.
namespace tosafuzz::targets::mlir {

inline constexpr std::string_view kTile = "transform.structured.tile_using_for";
inline constexpr std::string_view kVectorize = "transform.structured.vectorize";
inline constexpr std::string_view kImageToColumn = "transform.structured.convert_conv2d_to_img2col";
inline constexpr std::string_view kDecompose = "transform.structured.decompose";

inline bool is_transform(std::string_view name) { return name.starts_with("transform."); }

/// The pass that applies this transform to every Linalg operation that takes it.
std::string pass_for_transform(std::string_view name);

/// The schedules that the pipeline needs, as a private module that symbol-dce removes. It may be empty.
std::string schedules_for(std::span<const Pass> pipeline);

}  // namespace tosafuzz::targets::mlir
