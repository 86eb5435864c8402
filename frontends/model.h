#pragma once

#include "frontends/lowering.h"
#include "tosa/case.h"

// Whatever a user names as a model: what tosa/case.h reads, or a .tflite file.
namespace tosafuzz::frontends {

struct Model : tosa::Case {
  /// The .tosa or .tflite file to give to another program, if there is one.
  Bytes file;
  /// For each output: a .tflite file's own type, or else that of a .npy file.
  std::vector<NumberType> output_types;
};

/// By its name or its first bytes.
bool is_tflite_path(const std::filesystem::path& path);

Model load_model(const std::filesystem::path& path, const tosa::LoadOptions& options = {},
                 Rounding rounding = Rounding::kVela);

/// The graph alone, which is not verified.
tosa::Reading load_graph(const std::filesystem::path& path, const std::string& layout, Rounding rounding);

}  // namespace tosafuzz::frontends
