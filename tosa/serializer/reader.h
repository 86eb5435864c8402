#pragma once

#include <filesystem>

#include "tosa/graph.h"
#include "tosa/serializer/layouts.h"

namespace tosafuzz::tosa {

/// Reads a file as one layout. Throws kWrongLayout if it does not have that. Unless `is_big_endian` says what the byte
/// order of FP32 constants is, their values decide.
Graph read_as(const std::shared_ptr<const Bytes>& file, const Layout& layout, std::optional<bool> is_big_endian,
              const std::filesystem::path& folder);

}  // namespace tosafuzz::tosa
