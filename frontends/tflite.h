#pragma once

#include "frontends/network.h"

namespace tosafuzz::frontends {

/// Any operator is taken; lower() says which it does not know. Throws kBadInput.
Network network_of(const formats::tflite::Model& model);
inline Network read_tflite(ByteView file) { return network_of(formats::tflite::parse(file)); }

/// The indices of the subgraphs that the operator calls, in the order of Layer::subgraphs.
std::vector<int32_t> subgraphs_of(const formats::tflite::Operator& op);

/// The network must be one that lower() has given. Throws kUnsupported for options that the format lacks.
Bytes write_tflite(const Network& network);

}  // namespace tosafuzz::frontends
