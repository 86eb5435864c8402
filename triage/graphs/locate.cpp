#include "triage/graphs/locate.h"

#include <algorithm>

#include "npu_sim/isa/disassembler.h"
#include "npu_sim/isa/payload.h"
#include "npu_sim/watcher.h"
#include "targets/runtime/simulated.h"
#include "tosa/invocations.h"
#include "triage/graphs/draft.h"

namespace tosafuzz::triage {
namespace {

using npu_sim::Sighting;
using tosa::Family;
using tosa::Node;
using tosa::Tensor;
using tosa::ValueId;

/// The most elements that the oracle may recompute in the search for the first wrong tensor.
constexpr int64_t kMostWork = int64_t{1} << 29;
/// A match of at least this many bytes is not chance.
constexpr int64_t kConvincingBytes = 32;
/// A tensor of at most this many elements may look right by chance, as when a partial result equals the whole one.
constexpr int64_t kFewElements = 3;

/// Whether a sighting has the tensor's values. Compilers store true as 1 or as -1.
bool shows(const Sighting& sighting, const Tensor& tensor) {
  if (tensor.dtype() != tosa::DType::kBool) return std::ranges::equal(sighting.data, tensor.bytes());
  return std::ranges::equal(sighting.data, tensor.bytes(), [](uint8_t a, uint8_t b) { return (a != 0) == (b != 0); });
}

Tensor as_tensor(const Sighting& sighting, const tosa::TensorType& type) {
  Bytes data = sighting.data;
  if (type.dtype == tosa::DType::kBool) std::ranges::replace_if(data, std::identity(), 1);
  return Tensor::from_storage(type, data);
}

/// Ranks an operator as a suspect. Among fused operators, the one that does the most work is the likeliest.
int suspicion(tosa::Op op) {
  switch (info(op).family) {
    case Family::kReshape: return 0;
    case Family::kClamp:
    case Family::kTable: return 1;
    case Family::kReverse:
    case Family::kSlice:
    case Family::kTranspose: return 2;
    case Family::kConcat:
    case Family::kPad:
    case Family::kTile: return 3;
    case Family::kRescale: return 4;
    default: return op == tosa::Op::kIdentity ? 0 : 5;
  }
}

/// Matches what the stream computed with the oracle's tensors.
class Search {
 public:
  Search(const TestCase& test, const targets::Execution& execution)
      : oracle_(draft_of(test.graph, test.inputs)), right_(test.graph.values.size()) {
    std::set<npu_sim::Sought> sought;
    for (const Node& node : graph().nodes) sought.insert(targets::watch_pattern_of(graph().type(node.output())));
    npu_sim::Watcher watcher(std::move(sought));
    execution.rerun(test.inputs, {.watcher = &watcher});
    sightings_ = watcher.sightings();
    for (const Sighting& sighting : sightings_) {
      bool known = false;
      for (const Node& node : graph().nodes) {
        if (shows(sighting, oracle_.values[node.output()])) known = right_[node.output()] = true;
      }
      if (!known) strange_.push_back(&sighting);
    }
  }

  Location of_wrong_values(std::span<const Tensor> outputs) {
    std::vector<bool> upstream(right_.size());
    Guess best;
    for (size_t i = outputs.size(); i-- > 0;) {
      const ValueId id = graph().outputs[i];
      if (outputs[i] == oracle_.values[id]) continue;
      upstream[id] = true;
      right_[id] = false;
      wrong_outputs_.emplace_back(id, outputs[i]);
      if (best.id < 0 || producer_[id] < producer_[best.id]) best = {id, outputs[i]};
    }
    for (auto node = graph().nodes.rbegin(); node != graph().nodes.rend(); ++node) {
      for (const ValueId id : node->inputs) upstream[id] = upstream[id] || upstream[node->output()];
    }
    improve(best, upstream);

    Location location{suspects_of(best.id), graph().values[best.id].name,
                      mismatch(oracle_.values[best.id], best.value)};
    const auto seen = std::ranges::find_if(sightings_, [&](const Sighting& each) { return shows(each, best.value); });
    if (seen == sightings_.end()) return location;
    const auto first = std::ranges::mismatch(best.value.bytes(), oracle_.values[best.id].bytes()).in1;
    const int32_t writer = seen->writers[first - best.value.bytes().begin()];
    if (writer != npu_sim::kNoWriter) location.command = writer;
    return location;
  }

  /// The suspects behind the first correct tensor that `command` or a later command helped to write.
  std::vector<OperatorName> suspects_at(uint32_t command) const {
    for (const Sighting& sighting : sightings_) {
      if (std::cmp_less(std::ranges::max(sighting.writers), command)) continue;
      for (const Node& node : graph().nodes) {
        if (shows(sighting, oracle_.values[node.output()])) return suspects_of(node.output());
      }
    }
    return {};
  }

 private:
  /// The hypothesis that the stream computed the wrong `value` for tensor `id`.
  struct Guess {
    ValueId id = -1;
    Tensor value;
    int64_t support = 0;  // How many bytes of later wrong data the guess explains.
    bool explains_all = false;
    std::vector<bool> affected;
  };

  const tosa::Graph& graph() const { return oracle_.graph; }

  /// Looks for a better guess. An unnamed sighting is a tensor's wrong value if the oracle, continuing from it, gets
  /// the same wrong data as the stream did. On a tie the last tensor wins, so that the earlier ones stay suspects.
  void improve(Guess& best, const std::vector<bool>& upstream) {
    const auto merit = [](const Guess& guess) { return std::pair(guess.support, guess.explains_all); };
    std::vector<bool> affected;
    for (size_t k = 0; k < strange_.size() && !(best.explains_all && best.support >= kConvincingBytes); ++k) {
      bool is_best = false;
      for (int index = static_cast<int>(graph().nodes.size()); index-- > 0 && work_ < kMostWork;) {
        const ValueId id = graph().nodes[index].output();
        const tosa::TensorType& type = graph().type(id);
        if (!upstream[id] || (right_[id] && type.size() > kFewElements) ||
            type.storage_bytes() != std::ssize(strange_[k]->data)) {
          continue;
        }
        const Guess guess = follow(index, k);
        if (merit(guess) > merit(best)) {
          best = guess;
          is_best = true;
        }
        if (is_best && merit(guess) == merit(best)) affected = guess.affected;
      }
    }
    for (size_t id = 0; id < affected.size(); ++id) right_[id] = right_[id] && !affected[id];
  }

  Guess follow(int index, size_t k) {
    const ValueId start = graph().nodes[index].output();
    Guess guess{start, as_tensor(*strange_[k], graph().type(start))};
    const std::vector<Tensor> right = oracle_.values;
    std::vector<bool>& changed = guess.affected = std::vector<bool>(right.size());
    std::vector<bool> explained(strange_.size());
    oracle_.values[start] = guess.value;
    changed[start] = true;
    for (const Node& node : std::span(graph().nodes).subspan(index + 1)) {
      if (std::ranges::none_of(node.inputs, [&](ValueId id) { return changed[id]; })) continue;
      const ValueId id = node.output();
      work_ += graph().type(id).size();
      const Result<Tensor> result = oracle_.evaluate(node);
      if (!result || *result == right[id]) continue;
      oracle_.values[id] = *result;
      changed[id] = true;
      for (size_t later = k + 1; later < strange_.size(); ++later) {
        if (explained[later] || !shows(*strange_[later], *result)) continue;
        explained[later] = true;
        guess.support += std::ssize(strange_[later]->data);
      }
    }
    guess.explains_all = std::ranges::all_of(
        wrong_outputs_, [&](const auto& output) { return oracle_.values[output.first] == output.second; });
    // A wrong value that reaches no wrong output cannot be the failure's cause.
    if (std::ranges::none_of(wrong_outputs_, [&](const auto& output) { return changed[output.first]; })) {
      guess.support = 0;
    }
    oracle_.values = right;
    return guess;
  }

  std::vector<OperatorName> suspects_of(ValueId last) const {
    std::vector<bool> open(right_.size());
    open[last] = true;
    std::vector<const Node*> nodes;
    for (auto node = graph().nodes.rbegin(); node != graph().nodes.rend(); ++node) {
      if (!open[node->output()]) continue;
      nodes.insert(nodes.begin(), &*node);
      for (const ValueId id : node->inputs) open[id] = open[id] || !right_[id];
    }
    std::ranges::stable_sort(nodes, std::greater(), [](const Node* node) { return suspicion(node->op); });
    std::vector<OperatorName> names(nodes.size());
    std::ranges::transform(nodes, names.begin(), [&](const Node* node) {
      return OperatorName{std::string(name_of(node->op)), graph().values[node->output()].name};
    });
    return names;
  }

  Draft oracle_;
  std::vector<int> producer_ = producers(oracle_.graph);
  std::vector<bool> right_;  // For each tensor, whether the stream was seen to compute it correctly.
  std::vector<Sighting> sightings_;
  std::vector<const Sighting*> strange_;  // The sightings that equal none of the oracle's tensors.
  std::vector<std::pair<ValueId, Tensor>> wrong_outputs_;
  int64_t work_ = 0;
};

/// Finds the first tensor that a pass made wrong, by walking back from the outputs through changed or removed tensors.
Location first_changed(const Draft& before, const Draft& after) {
  Location location;
  std::vector<bool> open(before.values.size());
  for (const ValueId id : before.graph.outputs) open[id] = true;
  for (auto node = before.graph.nodes.rbegin(); node != before.graph.nodes.rend(); ++node) {
    if (!open[node->output()]) continue;
    const tosa::Value& value = before.graph.values[node->output()];
    const size_t now =
        std::ranges::find(after.graph.values, value.name, &tosa::Value::name) - after.graph.values.begin();
    if (now < after.values.size() && after.values[now].type() == value.type) {
      std::optional<Mismatch> found = mismatch(before.values[node->output()], after.values[now]);
      if (!found) continue;
      location = {{{std::string(name_of(node->op)), value.name}}, value.name, std::move(found)};
    }
    for (const ValueId id : node->inputs) open[id] = true;
  }
  return location;
}

std::optional<Location> in_steps(const std::vector<targets::Intermediate>& steps, const TestCase& test) {
  for (const targets::Intermediate& step : steps) {
    const Result<Draft> after = attempt([&] { return draft_of(step.graph, test.inputs); });
    if (after && !difference(test.expected, case_of(*after).expected)) continue;
    Location location = after ? first_changed(draft_of(test.graph, test.inputs), *after) : Location{};
    location.step = step.step;
    return location;
  }
  return std::nullopt;
}

std::string disassemble_at(const npu_sim::CompiledModel& model, uint32_t offset) {
  const npu_sim::Payload payload = npu_sim::parse_payload(model.payload);
  for (const npu_sim::Command& command : npu_sim::decode_commands(payload.commands)) {
    if (command.offset == offset) return disassemble(command, npu_of(payload, nullptr).product);
  }
  return {};
}

}  // namespace

Location locate_in_graph(const TestCase& test, const targets::Execution& execution, const Outcome& outcome) {
  Location location;
  // The searches need one value for each node, and compare bit for bit.
  if (!is_all_simple(test.graph) || oracle::has_error_bounds(test.graph) || is_stacked(test.graph, test.inputs)) {
    return location;
  }
  // An offset identifies a command only in a model with one stream.
  const bool has_one_stream = execution.is_simulated() && execution.instance->executable()->npu_models.size() == 1;
  const auto charged = std::ranges::find(outcome.violations, outcome.detail, &Violation::message);
  if (outcome.kind == Kind::kWrongResult) {
    const std::vector<targets::Intermediate>& steps = execution.trace.passes;
    if (const std::optional<Location> found = in_steps(steps, test)) return *found;
    if (has_one_stream) location = Search(test, execution).of_wrong_values(execution.outputs);
    if (!steps.empty()) location.step = "code generation";
  } else if (has_one_stream && charged != outcome.violations.end() && !charged->commands.empty()) {
    location.command = charged->commands.front();
    location.suspects = Search(test, execution).suspects_at(charged->commands.front());
  }
  if (location.command) {
    location.command_text = disassemble_at(execution.instance->executable()->npu_models.front(), *location.command);
  }
  return location;
}

}  // namespace tosafuzz::triage
