#pragma once

#include <cstdint>

namespace tosafuzz::kernels {

/// Which code computes a result. Both must give the same one.
enum class Path : uint8_t {
  kVector,  // These kernels, wherever they apply.
  kPlain,   // Loops that read like the specification and call none of them.
};

}  // namespace tosafuzz::kernels
