#include "tosa/mlir/syntax.h"

#include <algorithm>
#include <charconv>

#include "formats/limits.h"

namespace tosafuzz::tosa::mlir {
namespace {

using TypeList = std::vector<std::string_view>;

class SyntaxParser {
 public:
  explicit SyntaxParser(std::string_view text) : in_(text), module_{text} {}

  Module parse() && {
    with_context([&] { return module_.place_of(in_.rest()); },
                 [&] {
                   while (!in_.rest().empty()) top_level_item();
                 });
    return std::move(module_);
  }

 private:
  void top_level_item() {
    if (in_.accept("{-#")) {
      in_.list("#-}", [&] { resource(0); });
    } else if (in_.at("#") || in_.at("!")) {
      std::string name(1, in_.rest().front());
      in_.expect(name);
      name += in_.name();
      in_.expect("=");
      module_.aliases[name] = in_.line();
    } else {
      add_flattened(operation(0));
    }
  }

  void add_flattened(Operation op) {
    if (op.name != "builtin.module") return module_.operations.push_back(std::move(op));
    for (Region& region : op.regions) {
      for (Operation& inner : region.operations) add_flattened(std::move(inner));
    }
  }

  /// One "KEY: VALUE" of the file's metadata, whose values lie in a section and then in a group.
  void resource(int depth) {
    const std::string key = in_.name();
    in_.expect(":");
    if (depth < 2 && in_.accept("{")) return in_.list("}", [&] { resource(depth + 1); });
    module_.resources[key] = in_.item();
  }

  void skip_location() {
    if (in_.accept_word("loc")) in_.bracketed();
  }

  std::string_view type() {
    const char* start = in_.rest().data();
    in_.accept("!");
    const std::string_view name = in_.word();
    if (name.empty()) in_.unexpected("a type");
    if (!in_.at("<")) return {start, name.end()};
    in_.bracketed();
    return {start, in_.rest().begin()};
  }

  TypeList types() {
    if (!in_.accept("(")) return {type()};
    TypeList list;
    in_.list(")", [&] {
      list.push_back(type());
      if (in_.at("{")) in_.bracketed();
    });
    return list;
  }

  std::string value() {
    in_.expect("%");
    std::string name = in_.name();
    const std::string index = in_.accept("#") ? in_.name() : "0";
    return index == "0" ? name : fmt::format("{}#{}", name, index);
  }

  void arguments(Region& region) {
    in_.list(")", [&] {
      // A function without a body lists types alone.
      std::string name;
      if (in_.at("%")) {
        name = value();
        in_.expect(":");
      }
      region.arguments.push_back({std::move(name), type()});
      if (in_.at("{")) in_.bracketed();
      skip_location();
    });
  }

  void dictionary(Operation& op) {
    in_.expect("{");
    in_.list("}", [&] {
      std::string_view& text = op.attributes[in_.name()];
      if (in_.accept("=")) text = in_.item();
    });
  }

  Region region(int depth, Region block = {}) {
    // A module and a function lie around the outermost graph.
    check_limit(formats::Limit::kNesting, depth - 2, ErrorKind::kBadInput, "regions are nested deeper");
    in_.expect("{");
    if (in_.accept("^")) {
      in_.name();
      if (in_.accept("(")) arguments(block);
      in_.expect(":");
    }
    while (!in_.accept("}")) block.operations.push_back(operation(depth + 1));
    return block;
  }

  void results(Operation& op) {
    in_.list("=", [&] {
      const std::string name = value();
      op.results.push_back({name});
      if (!in_.accept(":")) return;
      const std::string_view text = in_.word();
      size_t count = 0;
      std::from_chars(text.begin(), text.end(), count);
      // Each result has a type later in the text.
      if (count == 0 || op.results.size() + count > std::min<size_t>(in_.rest().size(), 1 << 16)) {
        fail(kSyntax, "'{:.40}' is no number of results", text);
      }
      for (size_t i = 1; i < count; ++i) op.results.push_back({fmt::format("{}#{}", name, i)});
    });
  }

  void signature(Operation& op) {
    in_.expect(":");
    types();
    in_.expect("->");
    const TypeList list = types();
    // Results that nothing uses need no names.
    if (op.results.empty()) op.results.resize(list.size());
    if (list.size() != op.results.size()) fail(kSyntax, "{} results have {} types", op.results.size(), list.size());
    for (size_t i = 0; i < list.size(); ++i) op.results[i].type = list[i];
  }

  void generic_form(Operation& op, int depth) {
    in_.expect("(");
    in_.list(")", [&] { op.operands.push_back(value()); });
    if (in_.accept("<")) {
      dictionary(op);
      in_.expect(">");
    }
    if (in_.accept("(")) in_.list(")", [&] { op.regions.push_back(region(depth)); });
    if (in_.at("{")) dictionary(op);
    signature(op);
  }

  /// The usual form of a module or a function.
  void symbol(Operation& op, int depth) {
    if (in_.accept_word("private") || in_.accept_word("nested")) op.attributes["sym_visibility"] = "private";
    in_.accept_word("public");
    if (in_.accept("@")) {
      op.attributes["sym_name"] = in_.rest();
      in_.name();
    }
    Region body;
    if (in_.accept("(")) arguments(body);
    if (in_.accept("->")) types();
    if (in_.accept_word("attributes")) in_.bracketed();
    if (in_.at("{") && !in_.at("{-#")) op.regions.push_back(region(depth, std::move(body)));
  }

  void usual_operands(Operation& op) {
    if (!in_.at("%")) return;
    do {
      op.operands.push_back(value());
    } while (in_.accept(","));
  }

  /// Up to LLVM 22, attributes are in a dictionary. Later they are written as NAME(VALUE) or NAME<VALUE>.
  void usual_operator(Operation& op) {
    usual_operands(op);
    for (std::string_view name; !(name = in_.word()).empty();) op.attributes[std::string(name)] = in_.bracketed();
    if (in_.at("{")) dictionary(op);
    signature(op);
  }

  void usual_form(Operation& op, int depth) {
    const bool has_own_syntax = op.name == "tosa.while_loop" || op.name == "tosa.cond_if" ||  //
                                op.name.starts_with("tosa.variable");
    if (op.name == "module") op.name = "builtin.module";
    if (op.name == "return") op.name = "func.return";
    if (op.name == "builtin.module" || op.name == "func.func") {
      symbol(op, depth);
    } else if (op.name == "func.return" || op.name == "tosa.yield") {
      usual_operands(op);
      for (size_t i = 0; i < op.operands.size(); ++i) {
        in_.expect(i == 0 ? ":" : ",");
        type();
      }
    } else if (op.name.starts_with("tosa.") && !has_own_syntax) {
      usual_operator(op);
    } else {
      fail(kSyntax, "'{:.40}' is not in the generic form", op.name);
    }
  }

  Operation operation(int depth) {
    Operation op{.position = in_.rest()};
    if (in_.at("%")) results(op);
    const bool is_generic = in_.at("\"");
    op.name = in_.name();
    is_generic ? generic_form(op, depth) : usual_form(op, depth);
    skip_location();
    if (!op.name.contains("const") && !op.results.empty()) {
      check_limit(formats::Limit::kOperators, ++operators_, ErrorKind::kBadInput, "the graph has more");
    }
    return op;
  }

  Scanner in_;
  Module module_;
  int64_t operators_ = 0;
};

}  // namespace

std::string Module::place_of(std::string_view position) const {
  return fmt::format("line {}", 1 + std::count(text.begin(), text.end() - position.size(), '\n'));
}

Module parse_module(std::string_view text) { return SyntaxParser(text).parse(); }

}  // namespace tosafuzz::tosa::mlir
