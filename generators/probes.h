#pragma once

#include "generators/builder.h"

namespace tosafuzz::generators {

/// Adds a branch of one to three operators that nothing else reads, of a kind that a compiler's local rewrites act on.
/// A graph of many such tries many rewrites for the price of one compilation, and none can hide another's result.
void add_probe(Builder& b);

}  // namespace tosafuzz::generators
