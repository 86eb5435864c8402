#pragma once

#include "targets/target.h"

// TensorFlow Lite Micro's reference kernels, from its Python package.
namespace tosafuzz::targets {

inline constexpr std::string_view kTflmStage = "TFLite Micro interpreter";

/// The one of the python3 on the PATH, or null if there is no python3. Without the package, it refuses every job.
TargetPtr tflm_on_the_path();

}  // namespace tosafuzz::targets
