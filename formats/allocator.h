#pragma once

#include <malloc.h>

namespace tosafuzz::formats {

/// For a program's main(). By default the allocator returns each large tensor to the kernel, and the page faults of the
/// next one cost more than most operators.
inline void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

}  // namespace tosafuzz::formats
