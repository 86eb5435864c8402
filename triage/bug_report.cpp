#include "triage/bug_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "formats/file.h"
#include "formats/json.h"
#include "formats/paths.h"
#include "targets/workers.h"
#include "tosa/case.h"
#include "tosa/floats.h"
#include "tosa/invocations.h"
#include "tosa/mlir/text.h"
#include "tosa/tensor_file.h"
#include "tosa/text.h"
#include "triage/operations.h"

namespace tosafuzz::triage {
namespace {

namespace fs = std::filesystem;
using tosa::Tensor;

constexpr std::string_view kMlirFile = "test.mlir";
constexpr int64_t kMostValues = 16;
constexpr int64_t kOperationsAround = 8;

/// Formats a Markdown code block. It is indented, because a name from a user's file could break out of a fence.
std::string block(std::string_view text) {
  std::string result = "\n";
  for (const auto line : std::views::split(text, '\n')) {
    if (!line.empty()) result += fmt::format("    {}\n", printable(std::string_view(line)));
  }
  return result + "\n";
}

std::string overview(const Finding& finding, const TestCase& test) {
  const Outcome& outcome = finding.outcome;
  std::string facts =
      fmt::format("{}: {}\n{}\n{}", name_of(outcome.kind), printable(formats::without_local_paths(outcome.detail)),
                  describe(outcome.assumptions), describe(outcome.location, ""));
  facts += describe_code(outcome, "");
  if (outcome.repeats.is_flaky()) facts += describe(outcome.repeats) + "\n";
  for (const Violation& violation : outcome.violations) {
    if (violation.message != outcome.detail) facts += fmt::format("also {}\n", describe(violation));
  }
  std::string versions = fmt::format("target:    {}\n", printable(targets::without_folders(finding.target)));
  if (!finding.version.empty()) versions += fmt::format("version:   {}\n", printable(finding.version));
  if (!finding.build.empty()) versions += fmt::format("build:     {}\n", printable(finding.build));
  if (!finding.last_good.build.empty()) versions += fmt::format("origin:    {}\n", printable(origin_of(finding)));
  if (!finding.npus.empty()) versions += fmt::format("fails on:  {}\n", fmt::join(finding.npus, ", "));
  for (const auto& [version, kind] : finding.releases) {
    if (version != finding.version) versions += fmt::format("release {}: {}\n", printable(version), name_of(kind));
  }
  if (const auto release = first_bad_release(finding)) versions += fmt::format("first bad: {}\n", printable(*release));
  const std::string verdict =
      test.broken_rule.empty()
          ? std::string(test.source.format->title)
          : fmt::format("invalid: it breaks the rule `{}` and no other, so it must be refused", test.broken_rule);
  return fmt::format("# {}: {}\n\nThe graph below is {}.\n{}## Versions\n{}",
                     printable(targets::program_of(finding.target)),
                     finding.variant.empty() ? finding.name : finding.variant, verdict, block(facts),
                     block(versions + "found by:  tosafuzz " TOSAFUZZ_VERSION));
}

std::string some_values(const Tensor& tensor, int64_t first) {
  std::vector<std::string> values;
  for (int64_t i = first; i < std::min(first + kMostValues, tensor.size()); ++i) {
    values.push_back(format_element(tensor.dtype(), tensor[i]));
  }
  return fmt::format("{}{}{}", first > 0 ? "... " : "", fmt::join(values, " "),
                     first + kMostValues < tensor.size() ? " ..." : "");
}

std::string values(const Finding& finding, const TestCase& test) {
  const auto heading = [&](std::string_view role, size_t index, tosa::ValueId id) {
    return fmt::format("{} {}, %{}: {}", role, index, printable(test.graph.values[id].name), test.type_text(id));
  };
  const auto shown = [&](tosa::ValueId id, const Tensor& tensor) {
    return test.source.format->has_unsigned_types ? with_own_sign(test.graph, id, tensor) : tensor;
  };
  std::string text;
  for (size_t i = 0; i < test.inputs.size(); ++i) {
    text += fmt::format("{}\n  values:   {}\n", heading("input", i, test.graph.inputs[i]),
                        some_values(shown(test.graph.inputs[i], test.inputs[i]), 0));
  }
  const std::vector<Bytes>& outputs = finding.outcome.outputs;
  for (size_t i = 0; i < test.expected.size(); ++i) {
    const Tensor expected = shown(test.graph.outputs[i], test.expected[i]);
    text += heading("output", i, test.graph.outputs[i]);
    if (i >= outputs.size() || outputs[i].size() != test.expected[i].bytes().size()) {
      text += fmt::format("\n  expected: {}\n", some_values(expected, 0));
      continue;
    }
    const Tensor actual = shown(test.graph.outputs[i], Tensor::from_storage(test.expected[i].type(), outputs[i]));
    int64_t first = 0;
    while (first < actual.size() && actual[first] == expected[first]) ++first;
    first = first == actual.size() ? 0 : first / kMostValues * kMostValues;
    text +=
        fmt::format("{}\n  expected: {}\n  actual:   {}\n", first > 0 ? fmt::format(", from element {}", first) : "",
                    some_values(expected, first), some_values(actual, first));
  }
  if (is_stacked(test.graph, test.inputs)) {
    text.insert(0, fmt::format("{} invocations, one after the other, with the state kept\n",
                               invocation_count(test.graph, test.inputs)));
  }
  if (!test.broken_rule.empty()) return "## Inputs\n\nIn row-major order.\n" + block(text);
  return fmt::format("## Values\n\nIn row-major order. The expected ones are {}.\n{}", test.source.format->authority,
                     block(text));
}

/// Lists the operations around the faulty one, or the last ones if none is at fault.
std::string operations(std::string_view file_name, const Outcome& outcome, const TestCase& test) {
  const std::vector<Operation> all = operations_of(outcome.compiled, test);
  if (all.empty()) return {};
  const std::optional<uint32_t> faulty = outcome.location.command;
  const int64_t at = std::ranges::lower_bound(all, faulty.value_or(UINT32_MAX), {}, &Operation::offset) - all.begin();
  const int64_t first = std::max<int64_t>(at - kOperationsAround, 0);
  const int64_t end = std::min(at + kOperationsAround, std::ssize(all));
  std::string text = first > 0 ? "...\n" : "";
  for (int64_t i = first; i < end; ++i) text += fmt::format("{}{}\n", all[i].text, i == at ? "    <-- here" : "");
  return fmt::format("## Operations\n\n`tosafuzz show {}` prints the whole stream, with its register writes.\n{}",
                     file_name, block(text + (end < std::ssize(all) ? "..." : "")));
}

std::string likely_cause(const Diagnosis& diagnosis) {
  std::string text;
  if (!diagnosis.functions.empty()) {
    std::string list;
    for (const targets::Frame& frame : diagnosis.functions) list += describe(frame) + "\n";
    text +=
        "## Likely functions\n\nThese best tell the failing graphs near this one from the passing ones. The order is a "
        "guess.\n" +
        block(list);
  }
  if (!diagnosis.passes.empty()) {
    std::string list;
    for (const std::string& edit : diagnosis.passes) list += fmt::format("passes {}\n", edit);
    text += fmt::format("## The nearest passing graph\n{}The first of those graphs is this one.\n{}", block(list),
                        block(diagnosis.nearest_graph));
  }
  if (!diagnosis.stream_difference.empty()) {
    text += "The two streams differ in these operations. Each register has the failing stream's value first.\n" +
            block(diagnosis.stream_difference);
  }
  if (!diagnosis.dump.empty()) {
    text += "## The graph after the compiler's optimiser\n" + block(formats::without_local_paths(diagnosis.dump));
  }
  return text;
}

/// Writes raw inputs and expected outputs, numbered as in the compiled model, and returns the report's text on them.
std::string for_a_board(const fs::path& folder, std::string_view file_name, const npu_sim::Executable& model,
                        const TestCase& test) {
  const int64_t count = invocation_count(test.graph, test.inputs);
  std::string text;
  const auto write = [&](std::string_view stem, std::span<const npu_sim::ArenaTensor> tensors,
                         std::span<const tosa::ValueId> ids, std::span<const Tensor> data) {
    for (size_t i = 0; i < tensors.size(); ++i) {
      size_t k =
          std::ranges::find(ids, tensors[i].name, [&](auto id) { return test.graph.values[id].name; }) - ids.begin();
      if (k == ids.size() && tensors.size() == ids.size()) k = i;
      if (k == ids.size()) continue;
      const std::string file = fmt::format("{}_{}.bin", stem, i);
      const Bytes bytes =
          frontends::to_bytes(tensors[i].type.size == 8 ? tensors[i].type : info(data[k].dtype()).storage, data[k]);
      // The graph of an ExecuTorch delegate has other ends than its program.
      if (std::ssize(bytes) != count * tensors[i].bytes()) continue;
      formats::write_file(folder / file, bytes);
      text += fmt::format("{}  {}, {} bytes{}\n", file, printable(tensors[i].name), tensors[i].bytes(),
                          count > 1 ? fmt::format(" for each of {} invocations", count) : "");
    }
  };
  write("input", model.inputs, test.graph.inputs, test.inputs);
  write("expected", model.outputs, test.graph.outputs, test.expected);
  return fmt::format(
      "## On a board or an FVP\n\n"
      "The stream was run on tosafuzz's simulator, and on no hardware. To check it there, run `{}` on "
      "these\nraw little-endian files, which are numbered as that model's inputs and outputs are.\n{}",
      file_name, block(text));
}

std::string the_graph(const TestCase& test) {
  const frontends::SourceFormat& format = *test.source.format;
  return fmt::format(
      "## The graph\n\n`{}` holds it, and {}.\n{}", format.file_name,
      test.source.is_imported() ? "`test.tosa` its import into TOSA" : "`desc.json` is for Arm's reference model",
      block(test.listing()));
}

std::string the_baseline(const Finding& finding, const TestCase& test) {
  const auto& [target, version, costs] = finding.outcome.baseline;
  if (target.empty()) return {};
  std::string table = fmt::format("baseline: {} {}\n", targets::without_folders(target), version);
  for (const auto& [name, before] : costs) {
    const auto now = finding.outcome.costs.find(name);
    table += fmt::format("{:<18} {:>10} -> {}\n", name, before,
                         now != finding.outcome.costs.end() ? std::to_string(now->second) : "none");
  }
  return fmt::format(
      "## Costs\n\nThe baseline's come first.\n{}With the path of each compiler, this shows where the time goes:\n{}",
      block(table),
      block(fmt::format("tosafuzz profile {} --target {} --target {}", test.source.format->file_name,
                        shell_word(targets::without_folders(target)),
                        shell_word(targets::without_folders(finding.target)))));
}

std::string the_backtrace(const targets::Blame& blame) {
  return blame.backtrace.empty() ? "" : "## The backtrace\n" + block(formats::without_local_paths(blame.backtrace));
}

std::string how_to_repeat(const Finding& finding, const TestCase& test) {
  std::string text = "## How to repeat it\n\nIn this folder:\n" + block(repeat_command(finding.target));
  if (const std::string& own = finding.outcome.blame.test; !own.empty()) {
    return text + fmt::format("`{}` is a test for LLVM's lit, which fails with the compiler's own tools:\n{}",
                              kMlirFile, block(own.substr(0, own.find("\n\n"))));
  }
  if (finding.own_command.empty()) return text;
  std::string command;
  for (const std::string& word : finding.own_command) {
    command +=
        (command.empty() ? "" : " ") + shell_word(word == tosa::kGraphFile ? test.source.format->file_name : word);
  }
  return text + "With the compiler alone:\n" + block(command);
}

void save_wrong_outputs(const fs::path& folder, std::span<const Bytes> outputs, std::span<const Tensor> expected) {
  for (size_t i = 0; i < std::min(outputs.size(), expected.size()); ++i) {
    if (outputs[i].size() != expected[i].bytes().size() || std::ranges::equal(outputs[i], expected[i].bytes())) {
      continue;
    }
    tosa::write_tensor(folder / actual_file(i), Tensor::from_storage(expected[i].type(), outputs[i]));
  }
}

}  // namespace

std::string actual_file(size_t output) { return fmt::format("actual_{}.npy", output); }

void save_report(const fs::path& folder, const Finding& finding, const TestCase& test) {
  tosa::save_case(folder, test.graph, test.inputs, test.expected, test.source.original());
  save_wrong_outputs(folder, finding.outcome.outputs, test.expected);
  for (const fs::path file : finding.option_files) {
    formats::write_file(folder / file.filename(), formats::read_file(file));
  }
  if (const std::string& own = finding.outcome.blame.test;
      !own.empty() || std::ranges::count(finding.own_command, kMlirFile) > 0) {
    formats::write_file(folder / kMlirFile, as_bytes(own.empty() ? print_mlir(test.graph) : own));
  }

  std::string text = overview(finding, test) + the_graph(test) + the_baseline(finding, test) + values(finding, test) +
                     likely_cause(finding.diagnosis) + the_backtrace(finding.outcome.blame) +
                     how_to_repeat(finding, test);
  if (const Bytes& compiled = finding.outcome.compiled; !compiled.empty()) {
    const std::string file_name = npu_sim::container_of(compiled)->file_name();
    formats::write_file(folder / file_name, compiled);
    const npu_sim::Executable model = npu_sim::read_executable(compiled);
    // The list comes from a simulation of a faulty stream, which must stay within a worker's limits.
    const targets::Reply listed =
        targets::run_in_fresh_worker([&] { return operations(file_name, finding.outcome, test); }, {});
    if (listed.status == targets::Reply::Status::kAnswered) text += listed.text;
    if (test.broken_rule.empty()) text += for_a_board(folder, file_name, model, test);
  }
  text.pop_back();
  formats::write_file(folder / "README.md", as_bytes(text));
  save_finding(folder, finding);
}

void save_finding(const fs::path& folder, const Finding& finding) {
  formats::write_file(folder / kFindingFile, as_bytes(formats::json_text(finding)));
}

Finding load_finding(const fs::path& folder) {
  const fs::path file = folder / kFindingFile;
  const Bytes text = formats::read_file(file);
  return with_context(file.string(), [&] { return parse_finding(as_text(text)); });
}

}  // namespace tosafuzz::triage
