#pragma once

#include "generators/generator.h"

// Negative tests: graphs that meet exactly one ERROR_IF.
namespace tosafuzz::generators {

/// A graph whose last operator breaks one rule, and which is otherwise valid. It has no expected outputs. As `number`
/// counts up, it goes through the ways to break a rule in turn, and for each through the operators of `support` that
/// have the rule.
GeneratedCase generate_invalid(Choices& choices, const Support& support, uint64_t number,
                               int most_operators = kMaxOperators);

/// The last operator of such a graph, with inputs in place of the rest.
GeneratedCase last_operator_alone(const GeneratedCase& invalid);

}  // namespace tosafuzz::generators
