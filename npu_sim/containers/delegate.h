#pragma once

#include <functional>

#include "npu_sim/isa/compiled_model.h"

namespace tosafuzz::npu_sim {

/// Reads the data of ExecuTorch's Ethos-U delegate. Its tensors have no names or types, and are taken as signed
/// integers. `named_data` gives the bytes of an external block for its key. Throws kBadInput.
CompiledModel read_delegate(ByteView data, const std::function<ByteView(std::string_view)>& named_data);

}  // namespace tosafuzz::npu_sim
