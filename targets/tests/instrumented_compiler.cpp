// The built-in compiler as a program that stays up for the command target. The variable FAULTS names the seeded faults
// to turn on, so that the tests know which function each finding should name.

#include <algorithm>
#include <cassert>
#include <cstdlib>
#include <iostream>

#include "compiler/ethosu/compiler.h"
#include "compiler/optimiser/optimiser.h"
#include "formats/file.h"
#include "npu_sim/containers/tflite.h"
#include "tosa/case.h"
#include "tosa/text.h"

namespace tosafuzz::seeded {
namespace {

using tosa::Op;

bool has_fault(std::string_view name) {
  const char* faults = std::getenv("FAULTS");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  return faults != nullptr && std::string_view(faults).contains(name);
}

/// Takes a CLAMP after a RESCALE to have no upper limit.
void widen_clamp(const tosa::Graph& graph, tosa::Node& node) {
  for (const tosa::Node& earlier : graph.nodes) {
    if (earlier.op != Op::kRescale || earlier.output() != node.inputs[0]) continue;
    node.attributes.max_val = {info(graph.type(node.output()).dtype).max};
  }
}

void check_rank([[maybe_unused]] int64_t rank) { assert(rank < 2); }
void plan_add(const tosa::Graph& graph, const tosa::Node& node) { check_rank(graph.type(node.output()).rank()); }
void plan_sub(const tosa::Graph& graph, const tosa::Node& node) { check_rank(graph.type(node.output()).rank()); }

void count_extremes(int64_t* count) { ++*count; }  // NOLINT(clang-analyzer-core.NullDereference)

void seed_faults(tosa::Graph& graph) {
  for (tosa::Node& node : graph.nodes) {
    if (node.op == Op::kClamp && has_fault("wrong")) widen_clamp(graph, node);
    if (node.op == Op::kAdd && has_fault("assert")) plan_add(graph, node);
    if (node.op == Op::kSub && has_fault("assert")) plan_sub(graph, node);
    if (node.op == Op::kSub && has_fault("swap")) std::swap(node.inputs[0], node.inputs[1]);
    if ((node.op == Op::kMaximum || node.op == Op::kMinimum) && has_fault("crash")) count_extremes(nullptr);
  }
}

void compile_case(const std::filesystem::path& folder) {
  tosa::Graph graph = tosa::load_graph(folder).graph;
  seed_faults(graph);
  graph = value_or_throw(compiler::optimise(std::move(graph)));
  formats::write_file(folder / "dump.txt", as_bytes(print_graph(graph, 16)));
  const auto model = value_or_throw(compiler::compile(graph, npu_sim::npu_named("ethos-u55-128")));
  formats::write_file(folder / "compiled.tflite", write_compiled_tflite(model));
}

}  // namespace
}  // namespace tosafuzz::seeded

int main() {
  for (std::string folder; std::getline(std::cin, folder);) {
    const auto done = tosafuzz::attempt([&] { tosafuzz::seeded::compile_case(folder); });
    if (!done) std::cout << done.error().message() << '\n';
    std::cout << (done ? 0 : done.error().kind() == tosafuzz::ErrorKind::kUnsupported ? 5 : 1) << '\n' << std::flush;
  }
}
