#include "frontends/lowering.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include <set>
#include "formats/limits.h"
#include "frontends/lowering/recipes.h"
#include "tosa/size.h"

namespace tosafuzz::frontends {
namespace {

struct NamedRules {
  std::string_view name;
  Rules rules;
};

/// In the order of Rounding.
constexpr auto kRules = std::to_array<NamedRules>({
    {"vela", {.sigmoid_tables = SigmoidTables::kDouble, .rounds_sum_once = true, .negates_numbers = true}},
    {"litert",
     {.rounds_dense_once = true,
      .has_double_factors = true,
      .sigmoid_tables = SigmoidTables::kSingle,
      .adds_by_shifts = true,
      .has_fixed_point_gates = true,
      .orders_stored_int16 = true}},
    {"tflm",
     {.has_double_factors = true,
      .sigmoid_tables = SigmoidTables::kFixedPoint,
      .has_single_softmax_tables = true,
      .relu6_only_clamps = true,
      .lacks_narrow_transpose_conv = true,
      .has_fixed_point_rsqrt = true}},
});

void check_ids(const Network& network) {
  const auto check = [&](const std::vector<TensorId>& ids, TensorId least) {
    for (const TensorId id : ids) {
      if (id < least || id >= std::ssize(network.tensors)) {
        fail(ErrorKind::kBadInput, "the network lacks tensor {}", id);
      }
    }
  };
  check(network.inputs, 0);
  check(network.outputs, 0);
  for (const Layer& layer : network.layers) {
    check(layer.inputs, kAbsent);
    check(layer.outputs, 0);
  }
}

const Recipe& needed_recipe(const Layer& layer) {
  const Recipe* recipe = recipe_for(layer);
  if (recipe == nullptr) unsupported(name_of(layer));
  return *recipe;
}

class Lowerer {
 public:
  /// `variables` are those of the outermost graph. The ends of a subgraph hold uint8 as the inside of a graph does.
  Lowerer(Network& network, const Rules& rules, Variables& variables, bool is_subgraph = false)
      : network_(network),
        rules_(rules),
        variables_(variables),
        is_subgraph_(is_subgraph),
        values_(network.tensors.size(), -1) {}

  tosa::Graph run() && {
    check_ids(network_);
    // The ends have first call on their names.
    std::vector<std::string> output_names;
    output_names.reserve(network_.outputs.size());
    std::ranges::for_each(network_.inputs, [&](TensorId id) { add_input(id); });
    for (const TensorId id : network_.outputs) output_names.push_back(e_.claim(network_.tensors[id].name));
    for (size_t i = 0; i < network_.layers.size(); ++i) add_layer(i);
    for (size_t i = 0; i < output_names.size(); ++i) add_output(network_.outputs[i], output_names[i]);
    const std::vector<bool> live = live_values(e_.graph);
    std::erase_if(e_.graph.nodes, [&](const tosa::Node& node) { return !is_live(node, live); });
    return std::move(e_.graph);
  }

 private:
  static void check_extent(const TensorInfo& tensor) {
    const tosa::TensorType type = tosa_type_of(tensor);
    if (type.size() == 0) unsupported("tensors without elements");
    with_context([&] { return fmt::format("'{}'", tensor.name); }, [&] { check_size(type); });
  }

  /// Between the bits of uint8 and how the graph holds it.
  ValueId flipped(ValueId x, bool from_unsigned) {
    return e_.add(
        Op::kRescale,
        {x, e_.list(DType::kInt32, {1 << 30}), e_.list(DType::kInt8, {30}),
         e_.list(DType::kInt8, {from_unsigned ? INT8_MIN : 0}), e_.list(DType::kInt8, {from_unsigned ? 0 : INT8_MIN})},
        DType::kInt8,
        {.rounding_mode = tosa::Rounding::kSingle,
         .scale32 = true,
         .input_unsigned = from_unsigned,
         .output_unsigned = !from_unsigned});
  }

  void define(TensorId id, ValueId value) {
    if (values_[id] >= 0 || network_.tensors[id].data) {
      fail(ErrorKind::kBadInput, "'{}' is given a value twice", network_.tensors[id].name);
    }
    values_[id] = value;
  }

  void add_input(TensorId id) {
    const TensorInfo& tensor = network_.tensors[id];
    check_extent(tensor);
    e_.stem = tensor.name;
    const ValueId value = e_.graph.add_value({e_.claim(tensor.name), tosa_type_of(tensor), std::nullopt});
    e_.graph.inputs.push_back(value);
    define(id, tensor.type == kUint8 && !is_subgraph_ ? flipped(value, true) : value);
  }

  ValueId value_of(TensorId id) {
    if (values_[id] >= 0) return values_[id];
    const TensorInfo& tensor = network_.tensors[id];
    check_extent(tensor);
    if (!tensor.variable.empty()) return read_variable(e_, variables_, variable_name(tensor), tensor);
    if (!tensor.data) fail(ErrorKind::kBadInput, "'{}' is used before it has a value", tensor.name);
    return values_[id] = e_.graph.add_constant(held(tensor, from_bytes(tensor, *tensor.data)));
  }

  /// Lowers a subgraph for these operands, and keeps the shapes that follow from them.
  tosa::Subgraph lower_subgraph(Layer& layer, size_t index, const std::vector<TensorId>& operands) {
    if (index >= layer.subgraphs.size()) fail(ErrorKind::kBadInput, "it lacks subgraph {}", index);
    Network inner = *layer.subgraphs[index];
    check_ids(inner);
    if (inner.inputs.size() != operands.size()) {
      fail(ErrorKind::kBadInput, "it gives {} operands to a subgraph with {} inputs", operands.size(),
           inner.inputs.size());
    }
    for (size_t k = 0; k < operands.size(); ++k) {
      TensorInfo& input = inner.tensors[inner.inputs[k]];
      if (operands[k] == kAbsent || network_.tensors[operands[k]].type != input.type) {
        fail(ErrorKind::kBadInput, "input {} of its subgraph gets no {}", k, name_of(input.type));
      }
      input.shape = network_.tensors[operands[k]].shape;
    }
    tosa::Graph graph = Lowerer(inner, rules_, variables_, /*is_subgraph=*/true).run();
    layer.subgraphs[index] = std::make_shared<Network>(std::move(inner));
    return {std::make_shared<tosa::Graph>(std::move(graph))};
  }

  Results results_of(Layer& layer) {
    const Recipe& recipe = needed_recipe(layer);
    const Site site{e_,
                    network_,
                    layer,
                    rules_,
                    variables_,
                    [this](TensorId id) { return value_of(id); },
                    [&](size_t index, const std::vector<TensorId>& ids) { return lower_subgraph(layer, index, ids); }};
    e_.stem = layer.outputs.empty() ? name_of(layer) : site.out().name;
    if (recipe.main_operand == kNoOperand) return recipe.lower(site);
    if (layer.outputs.empty() != (layer.kind == LayerKind::kAssignVariable)) {
      fail(ErrorKind::kBadInput, "it has {} result", layer.outputs.empty() ? "no" : "a");
    }
    const NumberType type = site.in(recipe.main_operand).type;
    if (!recipe.types.empty() && std::ranges::count(recipe.types, type) == 0) site.refuse("on " + name_of(type));
    if (!recipe.converts) site.expect_like_result(recipe.main_operand);
    Results results = recipe.lower(site);
    const auto is_like_first = [&](TensorId id) { return network_.tensors[id].type == site.out().type; };
    if (results.size() != layer.outputs.size() || !std::ranges::all_of(layer.outputs, is_like_first)) {
      fail(ErrorKind::kBadInput, "it must have {} results of one type", results.size());
    }
    return results;
  }

  void add_layer(size_t index) {
    Layer& layer = network_.layers[index];
    const auto first_new = static_cast<ValueId>(e_.graph.values.size());
    const Result<Results> results = attempt([&] { return results_of(layer); });
    if (!results) {
      if (results.error().kind() == ErrorKind::kUnsupported) throw Error(results.error());
      fail(ErrorKind::kBadInput, "layer {} ({}): {}", index, name_of(layer), results.error().message());
    }
    for (size_t i = 0; i < results->size(); ++i) {
      const ValueId value = (*results)[i];
      TensorInfo& tensor = network_.tensors[layer.outputs[i]];
      define(layer.outputs[i], value);
      tensor.shape = e_.shape(value);
      if (!tensor.variable.empty()) write_variable(e_, variables_, variable_name(tensor), tensor, value);
      if (value >= first_new && !e_.graph.is_constant(value)) e_.graph.values[value].name = e_.claim(tensor.name);
    }
  }

  void add_output(TensorId id, const std::string& name) {
    ValueId value = value_of(id);
    const tosa::Graph& graph = e_.graph;
    if (network_.tensors[id].type == kUint8 && !is_subgraph_) {
      value = flipped(value, false);
    } else if (graph.is_constant(value) || graph.is_output(value) || std::ranges::count(graph.inputs, value) > 0) {
      value = e_.unary(Op::kIdentity, value);
    }
    e_.graph.values[value].name = name;
    e_.graph.outputs.push_back(value);
  }

  Network& network_;
  const Rules& rules_;
  Variables& variables_;
  bool is_subgraph_;
  Emitter e_;
  std::vector<ValueId> values_;  // By tensor, or -1.
};

tosa::Graph graph_of(Network& network, Rounding rounding) {
  Variables variables;
  tosa::Graph graph = Lowerer(network, kRules.at(static_cast<size_t>(rounding)).rules, variables).run();
  graph.variables = std::move(variables);
  return graph;
}

/// Tries each layer alone.
[[noreturn]] void refuse_all(const Network& network, Rounding rounding, const Error& first) {
  std::map<std::string, int> counts;
  for (size_t i = 0; i < network.layers.size(); ++i) {
    const Result<void> tried = attempt([&] {
      needed_recipe(network.layers[i]);
      Network alone = part_of(network, {&i, 1}).network;
      graph_of(alone, rounding);
    });
    if (!tried && tried.error().kind() == ErrorKind::kUnsupported) ++counts[tried.error().label()];
  }
  if (counts.empty() || first.label() == formats::kBeyondLimit.label) throw Error(first);
  std::vector<std::string> words;
  words.reserve(counts.size());
  for (const auto& [what, count] : counts) {
    words.push_back(count == 1 ? what : fmt::format("{} ({} times)", what, count));
  }
  fail({ErrorKind::kUnsupported, "TFLite operators that are not imported"}, "not supported: {}",
       fmt::format("{}", fmt::join(words, "; ")));
}

std::optional<Network> known_part(Network network, Rounding rounding) {
  std::vector<size_t> known;
  std::set<TensorId> lost;
  for (size_t i = 0; i < network.layers.size(); ++i) {
    const Layer& layer = network.layers[i];
    if (std::ranges::none_of(layer.inputs, [&](TensorId id) { return lost.contains(id); })) {
      if (attempt([&] { infer_shapes(network, i, rounding); })) {
        known.push_back(i);
        continue;
      }
      std::ranges::copy(layer.inputs, std::back_inserter(network.outputs));
    }
    if (layer.kind != LayerKind::kLstm && layer.kind != LayerKind::kSvdf && has_state(network, layer)) {
      return std::nullopt;
    }
    lost.insert(layer.outputs.begin(), layer.outputs.end());
  }
  // The tensors keep their ids, and the user's inputs their places.
  const auto [part, origins] = part_of(network, known);
  Network kept{network.tensors, {}, network.inputs};
  for (const size_t index : known) kept.layers.push_back(network.layers[index]);
  for (const TensorId id : part.outputs) kept.outputs.push_back(origins[id]);
  return kept.outputs.empty() ? std::nullopt : std::optional(std::move(kept));
}

}  // namespace

std::string_view name_of(Rounding rounding) { return kRules.at(static_cast<size_t>(rounding)).name; }

Rounding rounding_named(std::string_view name) {
  for (const Rounding rounding : kRoundings) {
    if (name_of(rounding) == name) return rounding;
  }
  fail(ErrorKind::kBadInput, "the rounding is 'vela', 'litert' or 'tflm', not '{}'", name);
}

bool depends_on_rounding(const Layer& layer) {
  using enum LayerKind;
  constexpr std::array kKinds{
      kFullyConnected, kBatchMatmul, kAdd,      kSub,  kMul,     kSum,  kRelu,      kRelu6,   kReluN1To1,   kRelu0To1,
      kLeakyRelu,      kPrelu,       kLogistic, kTanh, kSoftmax, kAbs,  kNeg,       kExp,     kLog,         kElu,
      kGelu,           kRsqrt,       kDiv,      kLstm, kSvdf,    kLess, kLessEqual, kGreater, kGreaterEqual};
  const auto holds_one = [](const std::shared_ptr<const Network>& inner) {
    return std::ranges::any_of(inner->layers, depends_on_rounding);
  };
  return std::ranges::count(kKinds, layer.kind) > 0 || std::ranges::any_of(layer.subgraphs, holds_one);
}

void infer_shapes(Network& network, size_t index, Rounding rounding) {
  auto [alone, origins] = part_of(network, {&index, 1});
  alone = lower(std::move(alone), rounding).network;
  for (const TensorId id : alone.layers.front().outputs) network.tensors[origins[id]].shape = alone.tensors[id].shape;
  network.layers[index].subgraphs = alone.layers.front().subgraphs;
}

Lowered lower(Network network, Rounding rounding) {
  check_ids(network);
  Result<tosa::Graph> graph = attempt([&] { return graph_of(network, rounding); });
  if (!graph && graph.error().kind() == ErrorKind::kUnsupported) refuse_all(network, rounding, graph.error());
  return {std::move(network), value_or_throw(std::move(graph))};
}

Lowered lower_known_part(const Network& network, Rounding rounding, std::string* refusal) {
  Result<Lowered> whole = attempt([&] { return lower(network, rounding); });
  if (whole || whole.error().kind() != ErrorKind::kUnsupported ||
      whole.error().label() == formats::kBeyondLimit.label) {
    return value_or_throw(std::move(whole));
  }
  std::optional<Network> part = known_part(network, rounding);
  if (!part) throw Error(whole.error());
  if (refusal != nullptr) *refusal = whole.error().message();
  return lower(std::move(*part), rounding);
}

}  // namespace tosafuzz::frontends
