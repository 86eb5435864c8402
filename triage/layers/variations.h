#pragma once

#include "triage/dialect.h"

// Dialect::neighbours(), mutated() and generated() for networks.
namespace tosafuzz::triage {

std::vector<Neighbour> neighbouring_networks(const TestCase& test);
TestCase mutated_network(const TestCase& test, const TestCase* partner, generators::Choices& choices);
TestCase generated_network(const TestCase& test, bool is_alike, generators::Choices& choices);

}  // namespace tosafuzz::triage
