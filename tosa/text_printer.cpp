#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include <cmath>
#include "tosa/floats.h"
#include "tosa/text.h"

namespace tosafuzz::tosa {
namespace {

class Printer {
 public:
  Printer(const Graph& graph, int64_t most_elements, size_t indent = 0)
      : graph_(graph), most_elements_(most_elements), indent_(indent, ' '), declared_(graph.values.size()) {}

  std::string print() {
    for (const Variable& variable : graph_.variables) {
      put("variable ");
      quoted(variable.name);
      put(": {}", to_string(variable.type));
      if (variable.initial) {
        put(" = ");
        elements(*variable.initial);
      }
      put("\n");
    }
    for (const ValueId id : graph_.inputs) {
      put("{}input ", indent_);
      declaration(id);
      put("\n");
    }
    for (const Node& node : graph_.nodes) print_node(node);
    declare_constants(graph_.outputs);
    put("{}output", indent_);
    operands(graph_.outputs);
    put("\n");
    return std::move(text_);
  }

 private:
  template <class... Args>
  void put(fmt::format_string<const Args&...> format, const Args&... args) {
    fmt::vformat_to(std::back_inserter(text_), format, fmt::make_format_args(args...));
  }

  void name(ValueId id) {
    const std::string& text = graph_.values[id].name;
    if (std::ranges::all_of(text, is_name_character)) return put("%{}", text);
    put("%");
    quoted(text);
  }

  void quoted(std::string_view text, bool is_binary = false) {
    put("\"");
    for (const char c : text) {
      const auto code = static_cast<unsigned char>(c);
      if (code < 0x20 || code == 0x7F || (is_binary && code > 0x7F) || c == '"' || c == '\\') {
        put("\\x{:02x}", code);
      } else {
        text_ += c;
      }
    }
    put("\"");
  }

  void declaration(ValueId id) {
    name(id);
    put(": {}", to_string(graph_.type(id)));
  }

  void element(DType dtype, int64_t value) {
    const bool is_odd_nan = std::isnan(to_number(dtype, value)) && value != to_element(dtype, NAN);
    if (is_odd_nan) return put("{:#x}", low_bits(value, info(dtype).bits));
    put("{}", format_element(dtype, value));
  }

  void elements(const Tensor& tensor) {
    if (const auto [min, max] = range_of(tensor); min == max && tensor.size() > 0) return element(tensor.dtype(), min);
    put("[");
    for (int64_t i = 0; i < std::min(tensor.size(), most_elements_); ++i) {
      if (i > 0) put(",");
      element(tensor.dtype(), tensor[i]);
    }
    put("{}]", tensor.size() > most_elements_ ? ",..." : "");
  }

  /// A named constant is declared before its first use.
  void declare_constants(const std::vector<ValueId>& ids) {
    for (const ValueId id : ids) {
      if (!graph_.is_constant(id) || graph_.values[id].name.empty() || declared_[id]) continue;
      declared_[id] = true;
      put("{}const ", indent_);
      declaration(id);
      put(" = ");
      elements(graph_.constant(id));
      put("\n");
    }
  }

  void operands(const std::vector<ValueId>& ids) {
    put("(");
    for (size_t i = 0; i < ids.size(); ++i) {
      if (i > 0) put(", ");
      if (graph_.values[ids[i]].name.empty()) {
        put("{}=", to_string(graph_.type(ids[i])));
        elements(graph_.constant(ids[i]));
      } else {
        name(ids[i]);
      }
    }
    put(")");
  }

  template <class T>
  void attribute(const Node& node, const T& value) {
    if constexpr (std::is_same_v<T, IntList>) {
      put("{}", format_list(value));
    } else if constexpr (std::is_same_v<T, Scalar>) {
      element(node.inputs.empty() ? DType::kInt64 : graph_.type(node.inputs[0]).dtype, value.value);
    } else if constexpr (std::is_same_v<T, DType>) {
      put("{}", name_of(value));
    } else if constexpr (std::is_same_v<T, std::string>) {
      quoted(value, &value == &node.attributes.implementation_attrs);
    } else if constexpr (std::is_same_v<T, Subgraph>) {
      put("{{\n{}{}}}", Printer(*value.graph, most_elements_, indent_.size() + 2).print(), indent_);
    } else if constexpr (AttributeEnum<T>) {
      put("{}", enum_names(value)[static_cast<size_t>(value)]);
    } else {
      put("{}", value);
    }
  }

  /// Flags that are off, and the usual NaN mode, are left out.
  void attributes(const Node& node) {
    bool any = false;
    for (const AttributeField& field : info(node.op).attributes) {
      std::visit(
          [&]<class T>(T Attributes::* member) {
            constexpr bool kHasDefault =
                std::is_same_v<T, bool> || std::is_same_v<T, NanMode> || std::is_same_v<T, Subgraph>;
            if (kHasDefault && node.attributes.*member == Attributes{}.*member) return;
            put("{}{}=", std::exchange(any, true) ? ", " : " {", field.name);
            attribute(node, node.attributes.*member);
          },
          field.member);
    }
    if (any) put("}}");
  }

  void print_node(const Node& node) {
    declare_constants(node.inputs);
    put("{}", indent_);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (i > 0) put(", ");
      declaration(node.outputs[i]);
    }
    put("{}{}{}", node.outputs.empty() ? "" : " = ", node.fused ? "fused " : "", name_of(node.op));
    operands(node.inputs);
    attributes(node);
    put("\n");
  }

  const Graph& graph_;
  int64_t most_elements_;
  std::string indent_;
  std::vector<bool> declared_;
  std::string text_;
};

}  // namespace

std::string print_graph(const Graph& graph, int64_t most_elements) {
  return fmt::format("tosa-text {}\n{}", kTextVersion, Printer(graph, most_elements).print());
}

}  // namespace tosafuzz::tosa
