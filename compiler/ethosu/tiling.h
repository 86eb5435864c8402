#pragma once

#include <optional>

#include "compiler/ethosu/program.h"

namespace tosafuzz::compiler {

/// Elements of a buffer, at offset + index * strides. Both count elements, and a stride of 0 broadcasts.
struct View {
  BufferId buffer = 0;
  Element element;
  Shape strides;
  int64_t offset = 0;
};

/// An operation over a box of any rank, with each result element computed from the same position of the inputs.
struct BoxOperation {
  Shape box;
  View ofm;
  View ifm;
  std::optional<View> ifm2;
};

/// Appends copies of `pattern` whose three-dimensional feature maps together cover the box. If the pattern has scale
/// records, the last axis stays the depth.
void tile(const BoxOperation& operation, const Step& pattern, std::vector<Step>& steps);

}  // namespace tosafuzz::compiler
