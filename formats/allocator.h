#pragma once

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

namespace tosafuzz::formats {

/// For a program's main(). By default the allocator returns each large tensor to the kernel, and the page faults of the
/// next one cost more than most operators.
inline void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

/// For new memory that is about to be written all over. One call costs less than a fault for each page. It is a hint,
/// which kernels before Linux 5.14 refuse.
inline void fault_in(void* memory, size_t size) {
  constexpr size_t kLeastBytes = 64 << 10;
  if (size < kLeastBytes) return;
  const size_t skipped = -reinterpret_cast<uintptr_t>(memory) % getpagesize();
  madvise(static_cast<char*>(memory) + skipped, size - skipped, MADV_POPULATE_WRITE);
}

}  // namespace tosafuzz::formats
