// Makes a graph of the operations in MLIR's text.
#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "formats/encoding.h"
#include "tosa/mlir/text.h"
#include "tosa/mlir/values.h"
#include "tosa/open_shapes.h"
#include "tosa/rules.h"

namespace tosafuzz::tosa {
namespace {

using mlir::Operation;

/// Up to LLVM 20, the dialect had these attributes where TOSA 1.0 has operands or other attributes.
constexpr auto kAttributesBefore1 =
    std::to_array<std::string_view>({"new_shape", "multiples", "start", "shift", "scale", "quantization_info",
                                     "min_int", "input_zp", "out_shape", "double_round"});

std::string_view attribute_of(const Operation& op, std::string_view name) {
  const auto found = op.attributes.find(name);
  if (found == op.attributes.end()) broken(Rule::kAttribute, "{:.40} has no {}", op.name, name);
  return found->second;
}

std::string symbol_of(const Operation& op) { return mlir::Scanner(attribute_of(op, "sym_name")).name(); }

Op operator_of(const Operation& op) {
  for (const std::string_view name : kAttributesBefore1) {
    if (op.attributes.contains(name)) unsupported("MLIR's TOSA dialect from before LLVM 21");
  }
  std::string name = op.name.starts_with("tosa.") ? op.name.substr(5) : "";
  for (char& c : name) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  const std::optional<Op> known = op_named(name);
  if (!known || info(*known).family == Family::kDeclaration) {
    fail({ErrorKind::kUnsupported, "an operation of MLIR that is not in TOSA"}, "not supported: the operation {:.40}",
         op.name);
  }
  return *known;
}

/// Adds the names that the operation's regions use, at any depth.
void add_used_names(const Operation& op, std::set<std::string>& names) {
  for (const mlir::Region& region : op.regions) {
    for (const Operation& inner : region.operations) {
      names.insert(inner.operands.begin(), inner.operands.end());
      add_used_names(inner, names);
    }
  }
}

class RegionReader {
 public:
  RegionReader(const mlir::Module& module, mlir::ValueReader& values) : module_(module), values_(values) {}

  /// `captured` are the values from outside that the region may use. Those that are not constant become further inputs,
  /// and if it `hands_on` also further outputs.
  Graph read(const mlir::Region& region, std::span<const Value> captured = {}, bool hands_on = false) && {
    for (const mlir::Definition& argument : region.arguments) graph_.inputs.push_back(define(argument));
    for (const Value& value : captured) {
      const ValueId id = define(value);
      if (!value.constant) graph_.inputs.push_back(id);
    }
    for (const Operation& op : region.operations) {
      with_context([&] { return module_.place_of(op.position); }, [&] { add(op); });
    }
    for (size_t i = region.arguments.size(); hands_on && i < graph_.inputs.size(); ++i) {
      graph_.outputs.push_back(define_unnamed(graph_.type(graph_.inputs[i])));
      graph_.nodes.push_back({Op::kIdentity, {graph_.inputs[i]}, {graph_.outputs.back()}});
    }
    return std::move(graph_);
  }

 private:
  ValueId define(Value value) {
    if (!ids_.emplace(value.name, std::ssize(graph_.values)).second) {
      broken(Rule::kDataflow, "%{} is defined twice", value.name);
    }
    return graph_.add_value(std::move(value));
  }
  ValueId define_unnamed(TensorType type) { return define(Value{fmt::format("#{}", ids_.size()), std::move(type)}); }
  ValueId define(const mlir::Definition& given) {
    TensorType type = values_.type(given.type);
    return given.name.empty() ? define_unnamed(std::move(type)) : define(Value{given.name, std::move(type)});
  }

  std::vector<ValueId> operands_of(const Operation& op) const {
    std::vector<ValueId> ids;
    for (const std::string& name : op.operands) {
      const auto found = ids_.find(name);
      if (found == ids_.end()) broken(Rule::kDataflow, "%{} is used before it has a value", name);
      ids.push_back(found->second);
    }
    return ids;
  }

  void add_constant(const Operation& op) {
    if (op.results.size() != 1) broken(Rule::kOperandCount, "a constant must have one result");
    Value& value = graph_.values[define(op.results.front())];
    value.constant = values_.constant(attribute_of(op, op.attributes.contains("value") ? "value" : "values"));
    if (value.constant->type() != value.type) {
      broken(Rule::kOutputShape, "%{} is {}, but its values are {}", value.name, to_string(value.type),
             to_string(value.constant->type()));
    }
  }

  void read_attributes(const Operation& op, Node& node) const {
    const DType operand = node.inputs.empty() ? DType::kInt64 : graph_.type(node.inputs.front()).dtype;
    for (const AttributeField& field : info(node.op).attributes) {
      // The verifier names any other attribute that is missing.
      const bool is_needed = std::holds_alternative<Scalar Attributes::*>(field.member) || field.name == "axis";
      if (is_needed || op.attributes.contains(field.name)) {
        values_.set(field, attribute_of(op, field.name), operand, node.attributes);
      }
    }
  }

  /// Returns the types of the values from outside that a loop hands on.
  std::vector<TensorType> read_regions(const Operation& op, Node& node) {
    if (op.regions.size() != 2) broken(Rule::kAttribute, "{} has {} regions, not 2", op.name, op.regions.size());
    const bool is_loop = node.op == Op::kWhileLoop;
    // Branches without arguments use the operands by their outer names.
    if (!is_loop && op.regions[0].arguments.empty() && !node.inputs.empty()) node.inputs.resize(1);
    std::set<std::string> names;
    add_used_names(op, names);
    std::vector<Value> captured;
    std::vector<TensorType> handed_on;
    for (const std::string& name : names) {
      const auto found = ids_.find(name);
      if (found == ids_.end() || captured.emplace_back(graph_.values[found->second]).constant) continue;
      node.inputs.push_back(found->second);
      if (is_loop) handed_on.push_back(graph_.type(found->second));
    }
    const auto subgraph = [&](size_t index) -> Subgraph {
      return {std::make_shared<Graph>(
          RegionReader(module_, values_).read(op.regions[index], captured, is_loop && index == 1))};
    };
    node.attributes.first_graph = subgraph(0);
    node.attributes.second_graph = subgraph(1);
    return handed_on;
  }

  void add(const Operation& op) {
    if (op.name == "func.return" || op.name == "tosa.yield") {
      graph_.outputs = operands_of(op);
      return;
    }
    if (op.name == "tosa.const" || op.name == "tosa.const_shape" || op.name == "arith.constant") {
      return add_constant(op);
    }
    Node node{operator_of(op), operands_of(op)};
    read_attributes(op, node);
    std::vector<TensorType> handed_on;
    if (info(node.op).family == Family::kControlFlow) handed_on = read_regions(op, node);
    for (const mlir::Definition& result : op.results) node.outputs.push_back(define(result));
    for (TensorType& type : handed_on) node.outputs.push_back(define_unnamed(std::move(type)));
    graph_.nodes.push_back(std::move(node));
  }

  const mlir::Module& module_;
  mlir::ValueReader& values_;
  Graph graph_;
  std::unordered_map<std::string, ValueId> ids_;
};

const Operation& entry_function(const mlir::Module& module) {
  std::vector<const Operation*> functions;
  for (const Operation& op : module.operations) {
    if (op.name != "func.func" || op.regions.empty() || op.regions.front().operations.empty()) continue;
    functions.push_back(&op);
  }
  const auto keep_any = [&](const auto& test) {
    if (std::ranges::any_of(functions, test)) std::erase_if(functions, std::not_fn(test));
  };
  keep_any([](const Operation* op) { return symbol_of(*op) == "main"; });
  keep_any([](const Operation* op) { return !op->attributes.contains("sym_visibility"); });
  if (functions.empty()) fail(ErrorKind::kBadInput, "the MLIR text holds no function");
  if (functions.size() > 1) {
    fail(ErrorKind::kBadInput, "the MLIR text holds {} functions, such as @{:.40} and @{:.40}; name one of them @main",
         functions.size(), symbol_of(*functions[0]), symbol_of(*functions[1]));
  }
  return *functions.front();
}

Variable variable_of(const Operation& op, mlir::ValueReader& values) {
  Variable variable{symbol_of(op), {values.element_type(attribute_of(op, "type"))}};
  const Tensor shape = values.constant(attribute_of(op, "var_shape"));
  const auto [least, most] = range_of(shape);
  if (shape.size() > formats::kMaxRank || least < 0 || most > INT32_MAX) {
    unsupported("a variable without a fixed shape");
  }
  variable.type.shape = shape.values();
  if (op.attributes.contains("initial_value")) variable.initial = values.constant(attribute_of(op, "initial_value"));
  if (variable.initial && variable.initial->type() != variable.type) {
    broken(Rule::kVariable, "the variable '{}' has an initial value of another type", variable.name);
  }
  return variable;
}

}  // namespace

bool is_mlir(std::string_view file) {
  if (file.starts_with("ML\xEFR")) return true;
  if (file.starts_with("\xEF\xBB\xBF")) file.remove_prefix(3);
  mlir::Scanner in(file);
  // These lines define aliases here, and are comments in the text form.
  while (in.at("#")) in.line();
  return std::ranges::any_of(std::array{"module", "builtin.module", "func.func", "tosa.", "\"", "!"},
                             [&](std::string_view start) { return in.at(start); });
}

Graph parse_mlir(std::string_view text) {
  const std::string plain = formats::to_utf8(text);
  const mlir::Module module = mlir::parse_module(plain);
  mlir::ValueReader values(module);
  Graph graph = RegionReader(module, values).read(entry_function(module).regions.front());
  for (const Operation& op : module.operations) {
    if (op.name != "tosa.variable") continue;
    graph.variables.push_back(
        with_context([&] { return module.place_of(op.position); }, [&] { return variable_of(op, values); }));
  }
  // The dialect lets results have open sizes although the inputs have none. The verifier repeats any error.
  if (!has_open_shapes(graph)) std::ignore = attempt([&] { close_results(graph); });
  return graph;
}

}  // namespace tosafuzz::tosa
