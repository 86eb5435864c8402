#pragma once

#include <filesystem>

#include "tosa/serializer/layouts.h"
#include "tosa/tensor.h"

// Constant data as the writers before 1.0 stored it.
namespace tosafuzz::tosa {

/// Whether FP32 constants look more like ordinary numbers with their bytes reversed.
bool look_big_endian(std::span<const ByteView> constants);

struct OldConstant {
  TensorType type;
  bool is_unsigned;
  bool is_big_endian;
  ByteView data;
};

/// `folder` is where the oldest layouts keep their .npy files.
Tensor unpack_old(const Layout& layout, const OldConstant& constant, const std::filesystem::path& folder);

}  // namespace tosafuzz::tosa
