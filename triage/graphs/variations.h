#pragma once

#include "triage/dialect.h"

// Dialect::neighbours(), mutated() and generated() for graphs.
namespace tosafuzz::triage {

std::vector<Neighbour> neighbouring_graphs(const TestCase& test);
TestCase mutated_graph(const TestCase& test, const TestCase* partner, generators::Choices& choices);
TestCase generated_graph(const TestCase& test, bool is_alike, const generators::Support& support,
                         generators::Choices& choices);

}  // namespace tosafuzz::triage
