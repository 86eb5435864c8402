#pragma once

namespace tosafuzz::kernels {

/// The instruction set that the kernels use on this machine, such as "AVX2".
const char* instruction_set();

/// Whether that set adds up four products of bytes in one instruction: VNNI, AVX-VNNI or NEON's SDOT.
bool has_byte_products();

}  // namespace tosafuzz::kernels
