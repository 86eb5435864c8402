// Prints a graph in MLIR's generic form.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "formats/error.h"
#include "tosa/mlir/text.h"

namespace tosafuzz::tosa {
namespace {

/// Larger constants are written as one string of bytes, which MLIR reads far faster than a list.
constexpr int64_t kLongestList = 256;

/// A float is given by its bits, the only form for an infinity or a NaN.
std::string mlir_literal(DType dtype, int64_t element) {
  if (dtype == DType::kBool) return element != 0 ? "true" : "false";
  return info(dtype).is_float ? fmt::format("0x{:X}", low_bits(element, info(dtype).bits)) : fmt::to_string(element);
}

void append_nested(std::string& text, const Tensor& tensor, size_t axis, int64_t& next) {
  if (axis == tensor.shape().size()) {
    text += mlir_literal(tensor.dtype(), tensor[next++]);
    return;
  }
  text += '[';
  for (int64_t i = 0; i < tensor.shape()[axis]; ++i) {
    if (i > 0) text += ", ";
    append_nested(text, tensor, axis + 1, next);
  }
  text += ']';
}

std::string mlir_string(std::string_view text) {
  std::string quoted = "\"";
  for (const uint8_t byte : as_bytes(text)) {
    const bool is_plain = std::isprint(byte) != 0 && byte < 0x80 && byte != '"' && byte != '\\';
    quoted += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:02X}", byte);
  }
  return quoted + '"';
}

class MlirPrinter {
 public:
  explicit MlirPrinter(const Graph& outermost) : outermost_(outermost) {}

  std::string print() {
    for (const Variable& variable : outermost_.variables) {
      const Shape& shape = variable.type.shape;
      put(R"("tosa.variable"() {{sym_name = {}, type = {}, var_shape = {}{}}} : () -> ())"
          "\n",
          variable_name(variable.name), mlir_element_type(variable.type.dtype),
          mlir_constant(Tensor::of({DType::kShape, {std::ssize(shape)}}, shape)),
          variable.initial ? ", initial_value = " + mlir_constant(*variable.initial) : "");
    }
    Scope scope{outermost_, "  "};
    put("func.func @main({}) -> ({}) {{\n", arguments(scope), types(outermost_, outermost_.outputs));
    body(scope, "func.return");
    put("}}\n");
    return std::move(text_);
  }

 private:
  /// A region sees the names of those around it, so all are numbered together.
  struct Scope {
    const Graph& graph;
    std::string indent;
    std::vector<std::string> names = std::vector<std::string>(graph.values.size());
  };

  template <class... Args>
  void put(fmt::format_string<const Args&...> format, const Args&... args) {
    fmt::vformat_to(std::back_inserter(text_), format, fmt::make_format_args(args...));
  }

  std::string variable_name(const std::string& name) const {
    const std::vector<Variable>& all = outermost_.variables;
    return fmt::format("\"variable{}\"", std::ranges::find(all, name, &Variable::name) - all.begin());
  }

  static std::string type_of(const TensorType& type) {
    return type.dtype == DType::kShape ? fmt::format("!tosa.shape<{}>", type.size()) : mlir_type(type);
  }

  template <class Word>
  static std::string list(const std::vector<ValueId>& ids, const Word& word) {
    std::string text;
    for (const ValueId id : ids) text += (text.empty() ? "" : ", ") + word(id);
    return text;
  }

  static std::string types(const Graph& graph, const std::vector<ValueId>& ids) {
    return list(ids, [&](ValueId id) { return type_of(graph.type(id)); });
  }

  const std::string& define(Scope& scope, ValueId id) { return scope.names[id] = fmt::format("%{}", next_value_++); }

  std::string arguments(Scope& scope) {
    return list(scope.graph.inputs,
                [&](ValueId id) { return define(scope, id) + ": " + type_of(scope.graph.type(id)); });
  }

  /// Constants are written before their first use.
  std::string operands(Scope& scope, const std::vector<ValueId>& ids) {
    return list(ids, [&](ValueId id) {
      if (scope.names[id].empty() && scope.graph.is_constant(id)) {
        const Tensor& value = scope.graph.constant(id);
        put("{}{} = \"tosa.{}\"() {{values = {}}} : () -> {}\n", scope.indent, define(scope, id),
            value.dtype() == DType::kShape ? "const_shape" : "const", mlir_constant(value), type_of(value.type()));
      }
      return scope.names[id];
    });
  }

  void body(Scope& scope, std::string_view terminator) {
    for (const Node& node : scope.graph.nodes) operation(scope, node);
    const std::string results = operands(scope, scope.graph.outputs);
    put("{}\"{}\"({}) : ({}) -> ()\n", scope.indent, terminator, results, types(scope.graph, scope.graph.outputs));
  }

  void region(const Subgraph& subgraph, const std::string& indent) {
    if (!subgraph.graph) unsupported("control flow without a subgraph, in MLIR's text");
    Scope inner{*subgraph.graph, indent + "  "};
    put("{{\n{}^bb0({}):\n", indent, arguments(inner));
    body(inner, "tosa.yield");
    put("{}}}", indent);
  }

  template <class T>
  std::string attribute(const Graph& graph, const Node& node, std::string_view name, const T& value) const {
    if constexpr (std::is_same_v<T, IntList>) {
      return fmt::format("array<{}{}{}>", name == "perms" ? "i32" : "i64", value.empty() ? "" : ": ",
                         fmt::join(value, ", "));
    } else if constexpr (std::is_same_v<T, Scalar>) {
      const DType dtype = node.inputs.empty() ? DType::kInt64 : graph.type(node.inputs[0]).dtype;
      return fmt::format("{} : {}", mlir_literal(dtype, value.value), mlir_element_type(dtype));
    } else if constexpr (std::is_same_v<T, DType>) {
      return std::string(mlir_element_type(value));
    } else if constexpr (std::is_same_v<T, std::string>) {
      return node.op == Op::kCustom ? mlir_string(value) : variable_name(value);
    } else if constexpr (std::is_same_v<T, Subgraph>) {
      return {};
    } else if constexpr (AttributeEnum<T>) {
      const std::string_view word = enum_names(value)[static_cast<size_t>(value)];
      return fmt::format("#tosa.{}<{}>", name == "mode" ? "resize_mode" : name,
                         word == "NEAREST" ? "NEAREST_NEIGHBOR" : word);
    } else {
      if (name == "block_size") return fmt::format("#tosa.block_size<BLOCK_SIZE_{}>", value);
      return fmt::format("{}{}", value, std::is_same_v<T, bool> ? "" : " : i32");
    }
  }

  void operation(Scope& scope, const Node& node) {
    const OpInfo& op = info(node.op);
    if (node.op == Op::kDivShape) unsupported("DIV_SHAPE in MLIR's text");
    std::string name(op.name);
    for (char& c : name) c = static_cast<char>(std::tolower(c));

    const std::string given = operands(scope, node.inputs);
    const std::string results = list(node.outputs, [&](ValueId id) { return define(scope, id); });
    put("{}{}{}\"tosa.{}\"({})", scope.indent, results, results.empty() ? "" : " = ", name, given);
    if (op.family == Family::kControlFlow) {
      put(" (");
      region(node.attributes.first_graph, scope.indent);
      put(", ");
      region(node.attributes.second_graph, scope.indent);
      put(")");
    } else if (!op.attributes.empty() && (node.op != Op::kCast || node.attributes.input_unsigned)) {
      std::vector<std::string> pairs;
      for (const AttributeField& field : op.attributes) {
        const auto value = [&](auto member) {
          return attribute(scope.graph, node, field.name, node.attributes.*member);
        };
        pairs.push_back(fmt::format("{} = {}", field.name, std::visit(value, field.member)));
      }
      put(" {{{}}}", fmt::to_string(fmt::join(pairs, ", ")));
    }
    put(" : ({}) -> ({})\n", types(scope.graph, node.inputs), types(scope.graph, node.outputs));
  }

  const Graph& outermost_;
  int next_value_ = 0;
  std::string text_;
};

}  // namespace

std::string_view mlir_element_type(DType dtype) {
  switch (dtype) {
    case DType::kBool: return "i1";
    case DType::kFp32: return "f32";
    case DType::kFp16: return "f16";
    case DType::kFp8E4M3: return "f8E4M3FN";
    case DType::kFp8E5M2: return "f8E5M2";
    case DType::kFp6E2M3: return "f6E2M3FN";
    case DType::kFp6E3M2: return "f6E3M2FN";
    case DType::kFp4E2M1: return "f4E2M1FN";
    case DType::kFp8UE8M0: return "f8E8M0FNU";
    case DType::kShape: return "index";
    default: return name_of(dtype);
  }
}

std::string mlir_constant(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  std::string text;
  // Releases differ in how they pack the types that do not fill their bytes.
  const bool fills_bytes = dtype != DType::kBool && info(dtype).bits == 8 * storage_size(dtype);
  if (const auto [min, max] = range_of(tensor); min == max) {
    if (tensor.size() > 0) text = mlir_literal(dtype, min);
  } else if (tensor.size() > kLongestList && fills_bytes) {
    text = fmt::format("\"0x{:02X}\"", fmt::join(tensor.bytes(), ""));
  } else {
    int64_t next = 0;
    append_nested(text, tensor, 0, next);
  }
  return fmt::format("dense<{}> : {}", text, mlir_type(tensor.type()));
}

std::string mlir_type(const TensorType& type, std::string_view container) {
  std::string sizes;
  for (const int64_t size : type.shape) sizes += size < 0 ? "?x" : fmt::format("{}x", size);
  return fmt::format("{}<{}{}>", container, sizes, mlir_element_type(type.dtype));
}

std::string print_mlir(const Graph& graph) { return MlirPrinter(graph).print(); }

}  // namespace tosafuzz::tosa
