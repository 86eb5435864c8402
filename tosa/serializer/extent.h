#pragma once

#include "formats/bytes.h"

namespace tosafuzz::tosa {

/// Runs the FlatBuffers verifier on a .tosa file, once the file is seen to be within the limits on operators and on
/// unfolding. The verifier itself follows every reference, and can take hours where lists are shared. Throws kBadInput.
void verify_file(ByteView file, bool has_regions);

}  // namespace tosafuzz::tosa
