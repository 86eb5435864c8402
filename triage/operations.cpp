#include "triage/operations.h"

#include <algorithm>
#include <charconv>

#include "npu_sim/isa/disassembler.h"
#include "npu_sim/isa/payload.h"
#include "targets/runtime/simulated.h"
#include "tosa/invocations.h"

namespace tosafuzz::triage {
namespace {

/// Pairing takes time by the product of the two lengths, so only this many operations of each stream are compared.
constexpr size_t kMostCompared = 200;
constexpr size_t kMostDifferenceBytes = 6000;

std::map<uint32_t, std::string> traced_lines(ByteView compiled, const TestCase& test) {
  std::map<uint32_t, std::string> lines;
  const auto note = [&](const std::string& line) {
    uint32_t offset = 0;
    std::from_chars(line.data() + 2, line.data() + line.size(), offset, 16);
    lines.emplace(offset, line);
  };
  const auto first = is_stacked(test.graph, test.inputs) ? tosa::invocation_of(test.inputs, 0) : test.inputs;
  // The stream may be the very thing that is at fault, and the lines up to its error still serve.
  std::ignore = attempt([&] { targets::instance_of(compiled, {test.graph, first})->invoke(first, {.trace = note}); });
  return lines;
}

/// Lists the registers that both operations have, with other values.
std::vector<std::string> changed_registers(const Operation& failing, const Operation& passing) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : passing.registers) {
    const auto own = failing.registers.find(name);
    const std::string here = own != failing.registers.end() ? own->second : "never set";
    if (here == value || name.contains("_BASE") || name.contains("_SRC") || name.contains("_DST")) continue;
    lines.push_back(fmt::format("{}: {}, against {}", name, here, value));
  }
  return lines;
}

}  // namespace

std::vector<Operation> operations_of(ByteView compiled, const TestCase& test) {
  const auto list = [&] {
    std::vector<Operation> operations;
    const npu_sim::Executable model = npu_sim::read_executable(compiled);
    if (model.npu_models.size() != 1) return operations;
    const npu_sim::Payload payload = npu_sim::parse_payload(model.npu_models.front().payload);
    const std::map<uint32_t, std::string> lines =
        test.broken_rule.empty() ? traced_lines(compiled, test) : decltype(lines)();
    std::map<std::string, std::string> registers;
    for (const npu_sim::Command& command : npu_sim::decode_commands(payload.commands)) {
      const std::string text = disassemble(command, npu_of(payload, nullptr).product);
      if (!command.is_operation()) {
        const size_t space = std::min(text.find(' '), text.size() - 1);
        registers[text.substr(0, space)] = text.substr(space + 1);
        continue;
      }
      const auto line = lines.find(command.offset);
      operations.push_back(
          {command.offset, text, line != lines.end() ? line->second : fmt::format("{:#06x} {}", command.offset, text)});
      if (operations.size() <= kMostCompared && operations.back().text.contains(": ")) {
        operations.back().registers = registers;
      }
    }
    return operations;
  };
  return attempt(list).value_or(std::vector<Operation>());
}

std::string difference_between(std::span<const Operation> failing, std::span<const Operation> passing) {
  failing = failing.first(std::min(failing.size(), kMostCompared));
  passing = passing.first(std::min(passing.size(), kMostCompared));
  // cost[i][k] is the least number of lines that tell failing[i...] from passing[k...].
  constexpr size_t kUnpaired = 40;
  const auto pair_cost = [&](size_t i, size_t k) {
    return failing[i].name == passing[k].name ? changed_registers(failing[i], passing[k]).size() : 3 * kUnpaired;
  };
  std::vector cost(failing.size() + 1, std::vector<size_t>(passing.size() + 1));
  for (size_t i = failing.size() + 1; i-- > 0;) {
    for (size_t k = passing.size() + 1; k-- > 0;) {
      cost[i][k] = i == failing.size() || k == passing.size()
                       ? kUnpaired * (failing.size() - i + passing.size() - k)
                       : std::min({cost[i + 1][k + 1] + pair_cost(i, k), cost[i + 1][k] + kUnpaired,
                                   cost[i][k + 1] + kUnpaired});
    }
  }
  std::string text;
  std::vector<std::string> before;
  for (size_t i = 0, k = 0; i < failing.size() || k < passing.size();) {
    if (text.size() > kMostDifferenceBytes) return text + "...\n";
    if (i < failing.size() && k < passing.size() && cost[i][k] == cost[i + 1][k + 1] + pair_cost(i, k)) {
      // A register keeps its value, so a difference is listed only where it begins.
      std::vector<std::string> lines = changed_registers(failing[i], passing[k]);
      if (!failing[i].registers.empty()) {
        const std::vector<std::string> earlier = std::exchange(before, lines);
        std::erase_if(lines, [&](const std::string& line) { return std::ranges::count(earlier, line) > 0; });
      }
      if (!lines.empty()) text += fmt::format("failing: {}\npassing: {}\n", failing[i].text, passing[k].text);
      for (const std::string& line : lines) text += fmt::format("    {}\n", line);
      ++i, ++k;
    } else if (i < failing.size() && cost[i][k] == cost[i + 1][k] + kUnpaired) {
      text += fmt::format("only failing: {}\n", failing[i++].text);
    } else {
      text += fmt::format("only passing: {}\n", passing[k++].text);
    }
  }
  return text;
}

}  // namespace tosafuzz::triage
