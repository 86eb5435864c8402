#pragma once

#include "targets/target.h"

// The tflm target, which runs TensorFlow Lite Micro's reference kernels through its Python package.
namespace tosafuzz::targets {

inline constexpr std::string_view kTflmStage = "TFLite Micro interpreter";

/// Returns the tflm target for the python3 on the PATH, or null if none. Without the package, it refuses every job.
TargetPtr tflm_on_the_path();

}  // namespace tosafuzz::targets
