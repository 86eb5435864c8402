#include "triage/graphs/reducer.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "tosa/floats.h"
#include "tosa/verifier.h"
#include "triage/graphs/control_flow.h"
#include "triage/graphs/data.h"
#include "triage/graphs/refit.h"
#include "triage/graphs/replacements.h"

namespace tosafuzz::triage {
namespace {

using tosa::Graph;
using tosa::Node;
using tosa::Tensor;
using tosa::ValueId;

/// A wrong result can hide behind unlucky values, so a simpler graph gets this many sets of data.
constexpr int kDataTries = 4;
/// A property is proven to be needed if the case fails on kProvingFailures sets of data with it, among at most
/// kProvingTries, and on none of those without it. Chance does that once in 32 times.
constexpr int kProvingFailures = 5;
constexpr int kProvingTries = 24;
constexpr int kSyntheticTries = 20;

/// Shrinking keeps this many elements per result: with fewer, compilers take other paths and values match by chance.
constexpr int64_t kFewestElements = 4;

/// The properties of all nodes, except the integer and bool types, which follow from an operator's neighbours.
Properties notable_properties(const Graph& graph) {
  Properties properties;
  for (const Node& node : graph.nodes) properties |= properties_of(graph, node);
  for (size_t t = 0; t < all_properties().size(); ++t) properties[t] = properties[t] && !is_about_types(t);
  return properties;
}

int64_t sharing_count(const Graph& graph) {
  int64_t count = 0;
  for (const Node& node : graph.nodes) {
    for (size_t k = 0; k < node.inputs.size(); ++k) {
      count += std::ranges::count_if(
          graph.nodes, [&](const Node& other) { return &other != &node && shares(graph, node, k, other); });
    }
  }
  return count;
}

bool gains_properties(const Graph& before, const Graph& after) {
  return (notable_properties(after) & ~notable_properties(before)).any();
}

size_t property_count(const Graph& graph) {
  size_t count = 0;
  for (const Node& node : graph.nodes) count += properties_of(graph, node).count();
  return count;
}

int64_t element_total(const Graph& graph) {
  int64_t total = 0;
  for (const tosa::Value& value : graph.values) total += value.type.size();
  return total;
}

/// Estimates whether trials are slow from sizes and not from the clock, so that results repeat.
bool is_slow_to_try(const Graph& graph, const Outcome& outcome) {
  return element_total(graph) > 40000 || outcome.compiled.size() > 16000;
}

int64_t smallest_result(const Graph& graph) {
  int64_t least = kFewestElements;
  for (const Node& node : graph.nodes) {
    for (const ValueId id : node.outputs) least = std::min(least, graph.type(id).size());
  }
  return least;
}

/// Reduces each value to a whole number of magnitude below `modulus`.
Tensor simplified(const Tensor& tensor, int64_t modulus) {
  Shape values = tensor.values();
  const tosa::DType dtype = tensor.dtype();
  for (int64_t& value : values) {
    const double number = to_number(dtype, value);
    if (!info(dtype).is_float) {
      value %= modulus;
    } else if (std::isfinite(number) || modulus < 1000) {
      value = to_element(dtype, std::isfinite(number) ? std::trunc(std::fmod(number, modulus)) + 0.0 : 0);
    }
  }
  return Tensor::of(tensor.type(), values);
}

/// The shape of the first wrong output, and the position of its first wrong element. Throws Error if there is none.
std::pair<Shape, Shape> first_wrong_element(const Draft& draft, const Outcome& outcome) {
  for (size_t k = 0; k < std::min(outcome.outputs.size(), draft.graph.outputs.size()); ++k) {
    const Tensor& expected = draft.values[draft.graph.outputs[k]];
    if (outcome.outputs[k].size() != expected.bytes().size()) continue;
    if (const auto wrong = mismatch(expected, Tensor::from_storage(expected.type(), outcome.outputs[k]))) {
      return {expected.shape(), wrong->position};
    }
  }
  unsupported("no wrong element");
}

bool any_progress(const Graph& /*graph*/) { return true; }

}  // namespace

Reducer::Verdict GraphReducer::try_draft(Draft draft, bool adopt) {
  if (draft.graph.outputs.empty() || (draft.graph.nodes.empty() && !graph().nodes.empty())) return Verdict::kNoEvidence;
  const Verdict verdict = judge_candidate(case_of(draft), [&](const Outcome&) { return adopt; });
  if (verdict == Verdict::kAccepted) draft_ = std::move(draft);
  return verdict;
}

std::optional<Draft> GraphReducer::edited(size_t index, const std::function<void(Edit&)>& change, bool spread) const {
  if (is_spent()) return std::nullopt;
  Draft draft = draft_;
  const Result<void> valid = attempt([&] {
    Edit edit{draft, index};
    const std::optional<Mismatch>& first = outcome().location.mismatch;
    if (first && !first->position.empty()) edit.channel = first->position.back();
    if (spread) {
      const auto [shape, position] = first_wrong_element(draft_, outcome());
      spread_element(draft, shape, position);
    }
    change(edit);
    refit(draft, edit.changed);
  });
  return valid ? std::optional(std::move(draft)) : std::nullopt;
}

Reducer::Verdict GraphReducer::try_with_new_data(const Draft& draft, bool adopt) {
  Verdict verdict = Verdict::kNoEvidence;
  for (int seed = 0; seed < kDataTries; ++seed) {
    Draft candidate = draft;
    if (!attempt([&] { seed == 0 ? recompute(candidate) : redraw(candidate, seed); })) continue;
    verdict = std::max(verdict, try_draft(std::move(candidate), adopt));
    if (verdict != Verdict::kLost || outcome().kind != Kind::kWrongResult) break;
  }
  return verdict;
}

bool GraphReducer::try_edit(size_t index, const std::function<void(Edit&)>& change, const Progress& progress) {
  const std::optional<Draft> draft = edited(index, change);
  return draft && progress(draft->graph) && !gains_properties(graph(), draft->graph) &&
         try_with_new_data(*draft) == Verdict::kAccepted;
}

bool GraphReducer::try_unchecked(const Draft& draft) {
  return !is_spent() && tosa::verify(draft.graph) && try_with_new_data(draft) == Verdict::kAccepted;
}

bool GraphReducer::try_extract(const std::vector<bool>& keep) {
  Result<Draft> plain = attempt([&] { return extract(draft_, keep); });
  if (!plain) return false;
  Draft exposed = extract(draft_, keep, /*expose=*/true);
  const bool differ = plain->graph.outputs.size() != exposed.graph.outputs.size();
  return try_draft(std::move(*plain)) == Verdict::kAccepted ||
         (differ && try_draft(std::move(exposed)) == Verdict::kAccepted);
}

bool GraphReducer::keep_suspects() {
  std::vector<bool> keep;
  for (const Node& node : graph().nodes) {
    keep.push_back(std::ranges::count(outcome().location.suspects, result_name(graph(), node), &OperatorName::result) >
                   0);
  }
  return std::ranges::count(keep, false) > 0 && try_extract(keep);
}

/// Tries to remove runs of half the nodes, then of a quarter, and so on. The remaining tensors keep their values.
bool GraphReducer::remove_nodes() {
  bool progress = false;
  for (int64_t run = std::ssize(graph().nodes) / 2; run >= 1; run = run == 3 ? 2 : run / 2) {
    for (int64_t end = std::ssize(graph().nodes); end > 0; end -= run) {
      end = std::min(end, std::ssize(graph().nodes));
      std::vector<bool> keep(graph().nodes.size(), true);
      std::fill(keep.begin() + std::max<int64_t>(end - run, 0), keep.begin() + end, false);
      progress = try_extract(keep) || progress;
    }
  }
  return progress;
}

bool GraphReducer::drop_outputs() {
  bool progress = false;
  for (size_t i = graph().outputs.size(); i-- > 0;) {
    Draft draft = draft_;
    draft.graph.outputs.erase(draft.graph.outputs.begin() + i);
    prune(draft);
    progress = try_draft(std::move(draft)) == Verdict::kAccepted || progress;
  }
  return progress;
}

bool GraphReducer::bypass_nodes() {
  for (size_t i = graph().nodes.size(); i-- > 0;) {
    const Node node = graph().nodes[i];
    if (!is_simple(graph(), node)) continue;
    for (size_t k = 0; k < data_operands(node); ++k) {
      if (try_edit(i, [&](Edit& e) { bypass(e, k); }, any_progress)) return true;
    }
    // Fold a node whose operands are all constant, since the fault may need its result to stay constant.
    if (std::ranges::all_of(node.inputs, [&](ValueId id) { return graph().is_constant(id); }) &&
        !graph().is_output(node.output())) {
      Draft draft = draft_;
      draft.graph.values[node.output()].constant = draft.values[node.output()];
      draft.graph.nodes.erase(draft.graph.nodes.begin() + i);
      prune(draft);
      if (try_draft(std::move(draft)) == Verdict::kAccepted) return true;
    }
  }
  return false;
}

/// Tries to give a node its own copy of a shared or computed operand, and to drop operands of a CONCAT.
bool GraphReducer::cut_operands() {
  const std::vector<int> uses = use_counts(graph());
  for (size_t i = 0; i < graph().nodes.size(); ++i) {
    const Node node = graph().nodes[i];
    for (size_t k = 0; k < node.inputs.size(); ++k) {
      const auto shorten = [&](Edit& e) { e.node().inputs.erase(e.node().inputs.begin() + k); };
      if (node.op == tosa::Op::kConcat && node.inputs.size() > 2 && try_edit(i, shorten, any_progress)) return true;
      const ValueId id = node.inputs[k];
      if (graph().is_constant(id)) {
        const auto has_twin = [&](const Node& other) {
          return &other != &graph().nodes[i] && shares(graph(), node, k, other);
        };
        const auto vary = [&](Edit& e) {
          Shape values = e.operand(k).values();
          values.back() ^= 1;
          e.set_operand(k, Tensor::of(e.operand(k).type(), values));
        };
        const auto is_apart = [&](const Graph& other) { return sharing_count(other) < sharing_count(graph()); };
        if (std::ranges::any_of(graph().nodes, has_twin) && try_edit(i, vary, is_apart)) return true;
        continue;
      }
      const bool is_dynamic = info(node.op).operand(k).is_constant;
      if (!is_dynamic && uses[id] == 1 && draft_.is_source(id)) continue;
      Draft draft = draft_;
      draft.graph.nodes[i].inputs[k] =
          is_dynamic ? draft.add_constant(draft.values[id]) : draft.add_input(draft.values[id], id);
      if (is_dynamic) prune(draft);
      if (!is_dynamic && uses[id] == 1) draft.graph.outputs.push_back(id);
      if (try_draft(std::move(draft)) == Verdict::kAccepted) return true;
    }
  }
  return false;
}

/// Goes on from the place of each accepted step, since those before it would mostly be refused again.
bool GraphReducer::simplify_control_flow() {
  bool progress = false;
  std::vector<Draft> drafts = plainer_control_flow(draft_);
  for (size_t i = 0; i < drafts.size();) {
    if (try_unchecked(drafts[i])) {
      drafts = plainer_control_flow(draft_);
      progress = true;
    } else {
      ++i;
    }
  }
  return progress;
}

/// Tries to remove each property. One is recorded as needed only if the target accepted the graph without it and the
/// failure went away. If no such graph can be run, the property stays out of the finding's name.
bool GraphReducer::remove_properties() {
  needed_.clear();
  bool progress = false;
  for (size_t t = 0; t < all_properties().size(); ++t) {
    const Property& property = all_properties()[t];
    for (size_t i = 0; i < graph().nodes.size(); ++i) {
      if (!is_simple(graph(), graph().nodes[i]) || !property.holds(graph(), graph().nodes[i])) continue;
      const std::optional<Draft> draft = edited(i, property.remove);
      if (!draft ||
          (draft->graph.nodes.size() == graph().nodes.size() && property.holds(draft->graph, draft->graph.nodes[i]))) {
        continue;
      }
      const bool plainer =
          property_count(draft->graph) < property_count(graph()) && !gains_properties(graph(), draft->graph);
      Verdict verdict = try_with_new_data(*draft, plainer);
      // The edit may only have dropped the few elements that are wrong.
      if (std::optional<Draft> spread =
              verdict == Verdict::kLost ? edited(i, property.remove, /*spread=*/true) : std::nullopt;
          spread && attempt([&] { recompute(*spread); })) {
        verdict = std::max(verdict, try_draft(std::move(*spread), plainer));
      }
      // An edit that also ends the sharing of an operand proves nothing about the property.
      if (verdict == Verdict::kLost && sharing_count(draft->graph) >= sharing_count(graph())) {
        needed_[graph().values[graph().nodes[i].output()].name].properties.set(t);
      }
      progress = progress || verdict == Verdict::kAccepted;
    }
  }
  return progress;
}

void GraphReducer::reduce() {
  keep_suspects();
  while (remove_nodes()) continue;
  // Shrink early only while trials are slow, since a case that is too small takes other paths in the compiler.
  while (is_slow_to_try(graph(), outcome()) && shrink_shapes()) continue;
  do {
    while (remove_nodes() || drop_outputs() || simplify_options() || simplify_control_flow() || bypass_nodes() ||
           cut_operands()) {
    }
  } while (remove_properties());
}

void GraphReducer::substitute() {
  const auto replace_one = [&] {
    for (size_t i = 0; i < graph().nodes.size(); ++i) {
      if (!is_simple(graph(), graph().nodes[i])) continue;
      for (const auto& change : replacements(graph().nodes[i])) {
        if (try_edit(i, change, any_progress)) return true;
      }
    }
    return false;
  };
  while (replace_one()) {
    while (replace_one()) continue;
    reduce();
  }
}

Reducer::Verdict GraphReducer::try_redrawn(const Draft& draft, int tries) {
  Verdict verdict = Verdict::kNoEvidence;
  for (int seed = 1; seed <= tries && verdict != Verdict::kKept; ++seed) {
    Draft candidate = draft;
    if (!attempt([&] { redraw(candidate, seed); })) continue;
    verdict = std::max(verdict, try_draft(std::move(candidate), /*adopt=*/false));
  }
  return verdict;
}

int GraphReducer::tries_for_certainty() {
  for (int seed = 1, failures = 0; seed <= kProvingTries; ++seed) {
    Draft candidate = draft_;
    if (!attempt([&] { redraw(candidate, seed); })) continue;
    if (try_draft(std::move(candidate), /*adopt=*/false) == Verdict::kKept && ++failures == kProvingFailures) {
      return seed;
    }
  }
  return 0;
}

bool GraphReducer::prove_needs() {
  if (outcome().kind != Kind::kWrongResult || trigger().needs().none()) return true;
  const int tries = tries_for_certainty();
  if (tries == 0) return false;
  for (size_t i = 0; i < graph().nodes.size(); ++i) {
    Properties& needed = needed_[std::string(result_name(graph(), graph().nodes[i]))].properties;
    for (size_t t = 0; t < all_properties().size(); ++t) {
      if (!needed[t] || !properties_of(graph(), graph().nodes[i])[t]) continue;
      const std::optional<Draft> draft = edited(i, all_properties()[t].remove);
      if (draft && try_redrawn(*draft, tries) == Verdict::kKept) needed.reset(t);
    }
  }
  return true;
}

void GraphReducer::probe_types() {
  for (size_t i = 0; i < graph().nodes.size(); ++i) {
    if (!is_simple(graph(), graph().nodes[i])) continue;
    const tosa::DType own = graph().type(main_operand(graph().nodes[i])).dtype;
    for (const tosa::DType type : types_like(own)) {
      const std::optional<Draft> draft = type != own ? edited(i, [&](Edit& e) { change_type(e, type); }) : std::nullopt;
      if (!draft || try_with_new_data(*draft, /*adopt=*/false) != Verdict::kLost) continue;
      // The failure may need values at the ends of the type's range, and a wider type has other ends.
      Draft ends = *draft;
      if (outcome().kind == Kind::kWrongResult && attempt([&] { use_extreme_inputs(ends); }) &&
          try_draft(std::move(ends), /*adopt=*/false) == Verdict::kKept) {
        continue;
      }
      needed_[std::string(result_name(graph(), graph().nodes[i]))].passes_as |= bit_of(type);
    }
  }
}

/// Tries to shrink one axis of an input or constant, or all axes of that size at once, since sizes are often linked.
bool GraphReducer::shrink_shapes() {
  const auto is_smaller = [&](const Graph& other) {
    return element_total(other) < element_total(graph()) && sharing_count(other) >= sharing_count(graph()) &&
           smallest_result(other) >= smallest_result(graph());
  };
  const auto resize = [](Edit& e, ValueId id, const Shape& shape) {
    e.draft.set(id, resized(e.draft.values[id], {e.draft.graph.type(id).dtype, shape}));
    e.changed.push_back(id);
  };
  const auto is_data = [](const Draft& draft, ValueId id) {
    return draft.is_source(id) && draft.graph.type(id).dtype != tosa::DType::kShape;
  };
  bool progress = false;
  for (ValueId id = 0; id < std::ssize(graph().values); ++id) {
    const bool is_list = graph().type(id).dtype == tosa::DType::kShape;
    const Shape sizes = is_list ? draft_.values[id].values() : graph().type(id).shape;
    for (size_t axis = 0; axis < sizes.size() && draft_.is_source(id); ++axis) {
      const auto shrink_to = [&](int64_t size) {
        Shape shape = sizes;
        shape[axis] = size;
        const auto one = [&](Edit& e) {
          is_list ? e.draft.set(id, Tensor::of(graph().type(id), shape)) : resize(e, id, shape);
        };
        const auto all = [&](Edit& e) {
          for (ValueId other = 0; other < std::ssize(graph().values); ++other) {
            Shape each = graph().type(other).shape;
            std::ranges::replace(each, sizes[axis], size);
            if (is_data(e.draft, other) && each != graph().type(other).shape) resize(e, other, each);
          }
        };
        return size < sizes[axis] && (try_edit(0, one, is_smaller) || (!is_list && try_edit(0, all, is_smaller)));
      };
      const int64_t now = sizes[axis];
      if (now > 1 &&
          (shrink_to(1) || (now > 3 && shrink_to(divide_up(now, 2))) || (now > 2 && shrink_to(now * 7 / 8)))) {
        progress = true;
        break;  // The accepted edit has renumbered the values.
      }
    }
  }
  return progress;
}

/// refit() does not reach into subgraphs or variables, so there all axes of one size shrink together.
bool GraphReducer::shrink_subgraphs() {
  if (is_all_simple(graph())) return false;
  std::set<int64_t, std::greater<>> sizes;
  for (const tosa::Value& value : graph().values) {
    if (value.type.dtype != tosa::DType::kShape) sizes.insert(value.type.shape.begin(), value.type.shape.end());
  }
  return std::ranges::any_of(sizes, [&](int64_t size) {
    const auto shrink_to = [&](int64_t less) {
      const Draft draft = with_size(draft_, size, less);
      return smallest_result(draft.graph) >= smallest_result(graph()) && try_unchecked(draft);
    };
    return size > 2 && (shrink_to(2) || (size > 4 && shrink_to(divide_up(size, 2))));
  });
}

/// Inputs become zero or small. Constants only become small, since a compiler treats zeros and ones specially.
void GraphReducer::simplify_data() {
  for (ValueId id = 0; id < std::ssize(graph().values); ++id) {
    if (!draft_.is_source(id) || graph().type(id).dtype == tosa::DType::kShape) continue;
    // An assertion needs no input, but the ordinary build's wrong result would.
    if (graph().is_constant(id) ? graph().type(id).size() == 1 : outcome().code.has_crashed) continue;
    for (const int64_t modulus : {1, 10, 1000}) {
      const Tensor simpler = simplified(draft_.values[id], modulus);
      if (simpler == draft_.values[id]) break;
      Draft draft = draft_;
      draft.set(id, simpler);
      if ((modulus == 1 && graph().is_constant(id)) || !attempt([&] { refit(draft), recompute(draft); })) continue;
      if (try_draft(std::move(draft)) == Verdict::kAccepted) break;
    }
  }
}

void GraphReducer::shrink() {
  while (shrink_subgraphs() || shrink_shapes()) continue;
  simplify_data();
}

bool GraphReducer::synthesise() {
  for (int seed = 0; seed < kSyntheticTries; ++seed) {
    Draft draft = draft_;
    if (!attempt([&] { triage::synthesise(draft, seed, 2 * seed >= kSyntheticTries), refit(draft); })) continue;
    if (try_draft(std::move(draft)) == Verdict::kAccepted) return true;
  }
  return false;
}

void GraphReducer::anonymise() { triage::anonymise(draft_); }

Trigger GraphReducer::trigger() const {
  std::vector<Needs> needed;
  for (const Node& node : graph().nodes) {
    const auto found = needed_.find(std::string(result_name(graph(), node)));
    needed.emplace_back(found != needed_.end() ? found->second : Needs()).properties &= properties_of(graph(), node);
  }
  return trigger_of(*dataflow_of(graph()), needed);
}

std::optional<TestCase> stripped_graph(Draft draft, const Trigger& trigger) {
  const Properties needs = trigger.needs();
  bool has_changed = false;
  for (size_t t = 0; t < all_properties().size(); ++t) {
    for (size_t i = 0; i < draft.graph.nodes.size() && !needs[t] && !is_about_types(t); ++i) {
      const Node& node = draft.graph.nodes[i];
      if (!is_simple(draft.graph, node) || !all_properties()[t].holds(draft.graph, node)) continue;
      Draft plainer = draft;
      const Result<void> valid = attempt([&] {
        Edit edit{plainer, i};
        all_properties()[t].remove(edit);
        refit(plainer, edit.changed);
        recompute(plainer);
      });
      if (!valid || find_trigger(trigger, *dataflow_of(plainer.graph), 1).empty()) continue;
      draft = std::move(plainer);
      has_changed = true;
    }
  }
  return has_changed ? std::optional(case_of(draft)) : std::nullopt;
}

}  // namespace tosafuzz::triage
