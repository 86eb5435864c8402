#pragma once

#include <cstdint>
#include <memory>

namespace tosafuzz::tosa {

/// Memory for a tensor's elements, which start undefined. Each thread keeps the larger blocks that it released last, up
/// to 16 MB, and hands them out again: fresh pages cost more than most operators do.
std::shared_ptr<void> allocate_elements(int64_t bytes);

}  // namespace tosafuzz::tosa
