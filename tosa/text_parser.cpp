#include <algorithm>
#include <charconv>
#include <unordered_map>

#include <cmath>
#include "formats/encoding.h"
#include "formats/error.h"
#include "formats/limits.h"
#include "tosa/floats.h"
#include "tosa/size.h"
#include "tosa/text.h"

namespace tosafuzz::tosa {
namespace {

/// Tokens, with the line that they are on. Line ends are white space like any other.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text), rest_(text) {}

  int64_t line() const { return 1 + std::count(text_.begin(), text_.end() - rest_.size(), '\n'); }

  bool at_end() {
    skip_blanks();
    return rest_.empty();
  }

  bool at(char c) { return !at_end() && rest_.front() == c; }

  bool accept(char c) {
    if (!at(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool accept(std::string_view keyword) {
    if (peek_word() != keyword) return false;
    rest_.remove_prefix(keyword.size());
    return true;
  }

  void expect(char c) {
    if (!accept(c)) unexpected(fmt::format("'{}'", c));
  }

  [[noreturn]] void unexpected(std::string_view expected) {
    if (at_end()) fail(ErrorKind::kBadInput, "expected {}, but the text ends", expected);
    const std::string_view found = peek_word().empty() ? rest_.substr(0, 1) : peek_word().substr(0, 40);
    if (static_cast<unsigned char>(found[0]) >= 0x80) {
      fail(ErrorKind::kBadInput, "expected {}, but found a character that is not ASCII", expected);
    }
    fail(ErrorKind::kBadInput, "expected {}, but found '{}'", expected, found);
  }

  /// Takes a word for which `meaning` returns a value.
  template <class Meaning>
  auto word(std::string_view expected, const Meaning& meaning) {
    const std::string_view text = peek_word();
    const auto value = meaning(text);
    if (!value) unexpected(expected);
    rest_.remove_prefix(text.size());
    return *value;
  }

  int64_t integer(int64_t min, int64_t max) {
    const int64_t value = word("an integer", [](std::string_view text) { return number<int64_t>(text, 10); });
    if (value < min || value > max) fail(ErrorKind::kBadInput, "{} is outside [{}, {}]", value, min, max);
    return value;
  }

  /// A decimal, inf, nan, or the bits in hexadecimal.
  int64_t float_element(DType dtype) {
    const int bits = info(dtype).bits;
    if (peek_word().starts_with("0x")) {
      return word("the bits of a float, such as 0x3c00", [&](std::string_view text) -> std::optional<int64_t> {
        const std::optional<uint64_t> value = number<uint64_t>(text.substr(2), 16);
        if (!value || *value != low_bits(*value, bits)) return std::nullopt;
        return sign_extend(*value, bits);
      });
    }
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc() || (end != rest_.end() && is_name_character(*end))) unexpected("a number");
    const int64_t element = to_element(dtype, value);
    if (const double held = to_number(dtype, element); !std::isnan(value) && !std::isfinite(held) && held != value) {
      fail(ErrorKind::kBadInput, "{} does not fit {}", value, name_of(dtype));
    }
    rest_ = {end, rest_.end()};
    return element;
  }

  /// "any text", in which \xNN is a byte.
  std::string text() {
    expect('"');
    return quoted();
  }

  bool at_operator() { return op_named(peek_word()).has_value(); }

  /// %name, or %"any name", in which \xNN is a byte.
  std::string name() {
    expect('%');
    std::string result;
    if (accept('"')) {
      result = quoted();
    } else {
      result = peek_word();
      rest_.remove_prefix(result.size());
    }
    if (result.empty()) unexpected("a name");
    return result;
  }

 private:
  template <class T>
  static std::optional<T> number(std::string_view text, int base) {
    T value{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
    return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
  }

  void skip_blanks() {
    while (!rest_.empty()) {
      if (rest_.front() == '#') {
        rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
      } else if (std::string_view(" \t\r\n").contains(rest_.front())) {
        rest_.remove_prefix(1);
      } else {
        return;
      }
    }
  }

  std::string_view peek_word() {
    skip_blanks();
    return {rest_.begin(), std::ranges::find_if_not(rest_, is_name_character)};
  }

  std::string quoted() {
    std::string result;
    while (!rest_.starts_with('"')) {
      if (rest_.empty() || rest_.front() == '\n') fail(ErrorKind::kBadInput, "a quoted name is not closed");
      if (rest_.front() != '\\') {
        result += rest_.front();
        rest_.remove_prefix(1);
        continue;
      }
      const auto byte = rest_.size() >= 4 && rest_[1] == 'x' ? number<uint8_t>(rest_.substr(2, 2), 16) : std::nullopt;
      if (!byte) fail(ErrorKind::kBadInput, "a backslash in a name must begin \\xNN");
      result += static_cast<char>(*byte);
      rest_.remove_prefix(4);
    }
    rest_.remove_prefix(1);
    return result;
  }

  std::string_view text_;
  std::string_view rest_;
};

/// What the text has held so far, over all subgraphs.
struct TextTotals {
  /// One value can stand for a huge constant. Past this many bytes, such constants are left without their elements.
  int64_t most_filled = 0;
  int64_t filled_bytes = 0;
  int64_t constant_bytes = 0;
  int64_t operators = 0;
};

class Parser {
 public:
  Parser(Scanner& in, TextTotals& totals, int depth) : in_(in), totals_(totals), depth_(depth) {}

  Graph parse() {
    while (!in_.accept("output")) {
      if (in_.accept("input")) {
        graph_.inputs.push_back(define(declaration()));
      } else if (in_.accept("const")) {
        Value value = declaration();
        value.constant = elements(value.type);
        define(std::move(value));
      } else if (depth_ == 0 && in_.accept("variable")) {
        graph_.variables.push_back(variable());
      } else if (in_.at('%') || in_.at_operator()) {
        graph_.nodes.push_back(node());
      } else {
        in_.unexpected("a TOSA graph's 'input', 'const', '%name' or 'output'");
      }
    }
    graph_.outputs = operands();
    return std::move(graph_);
  }

 private:
  Variable variable() {
    Variable result{in_.text()};
    in_.expect(':');
    result.type = type();
    if (in_.at('=')) result.initial = elements(result.type);
    return result;
  }

  Subgraph subgraph() {
    check_limit(formats::Limit::kNesting, depth_ + 1, ErrorKind::kBadInput, "subgraphs are nested deeper");
    in_.expect('{');
    Subgraph result{std::make_shared<Graph>(Parser(in_, totals_, depth_ + 1).parse())};
    in_.expect('}');
    return result;
  }

  /// Comma-separated items between brackets. The last may have a comma too.
  template <class Item>
  void list(char open, char close, const Item& item) {
    in_.expect(open);
    while (!in_.accept(close)) {
      item();
      if (!in_.accept(',') && !in_.at(close)) in_.unexpected(fmt::format("',' or '{}'", close));
    }
  }

  IntList int32_list() {
    IntList values;
    list('[', ']', [&] {
      if (values.size() == formats::kMaxRank) in_.unexpected(fmt::format("at most {} values", formats::kMaxRank));
      values.push_back(in_.integer(INT32_MIN, INT32_MAX));
    });
    return values;
  }

  TensorType type() {
    const DType dtype = in_.word("a type such as i8", [](std::string_view name) {
      return name == name_of(DType::kNone) ? std::nullopt : dtype_named(name);
    });
    TensorType result{dtype, int32_list()};
    if (dtype == DType::kShape && (result.rank() != 1 || result.shape[0] < 0)) {
      fail(ErrorKind::kBadInput, "a shape's type is shape[N], for N values");
    }
    return result;
  }

  Value declaration() {
    std::string name = in_.name();
    in_.expect(':');
    return {std::move(name), type(), std::nullopt};
  }

  ValueId define(Value value) {
    if (!ids_.emplace(value.name, graph_.values.size()).second) {
      fail(ErrorKind::kBadInput, "%{} is defined twice", value.name);
    }
    return graph_.add_value(std::move(value));
  }

  int64_t element(DType dtype) {
    const DTypeInfo& type = info(dtype);
    if (type.is_float) return in_.float_element(dtype);
    // A file can hold an int4 of -8, so the text must too. The verifier refuses it.
    return in_.integer(dtype == DType::kInt4 ? -8 : type.min, type.max);
  }

  /// "= [1,2,3]", or "= 7" for the same value everywhere.
  Tensor elements(const TensorType& type) {
    in_.expect('=');
    check_size(type);
    totals_.constant_bytes += type.storage_bytes();
    check_limit(formats::Limit::kMemory, totals_.constant_bytes, formats::kBeyondLimit, "the constants are larger");
    if (!in_.at('[')) {
      const int64_t value = element(type.dtype);
      totals_.filled_bytes += type.storage_bytes();
      return totals_.filled_bytes > totals_.most_filled ? Tensor(type, nullptr) : Tensor::filled(type, value);
    }
    std::vector<int64_t> values;
    list('[', ']', [&] { values.push_back(element(type.dtype)); });
    return Tensor::of(type, values);
  }

  std::vector<ValueId> operands() {
    std::vector<ValueId> ids;
    list('(', ')', [&] {
      if (!in_.at('%')) return ids.push_back(graph_.add_constant(elements(type())));
      const std::string name = in_.name();
      const auto found = ids_.find(name);
      if (found == ids_.end()) fail(ErrorKind::kBadInput, "%{} is not defined above", name);
      ids.push_back(found->second);
    });
    return ids;
  }

  template <class T>
  T attribute_value(const Node& node) {
    if constexpr (std::is_same_v<T, IntList>) {
      return int32_list();
    } else if constexpr (std::is_same_v<T, Scalar>) {
      return {element(node.inputs.empty() ? DType::kInt64 : graph_.type(node.inputs[0]).dtype)};
    } else if constexpr (std::is_same_v<T, DType>) {
      return in_.word("a type such as i32", dtype_named);
    } else if constexpr (std::is_same_v<T, bool>) {
      if (in_.accept("true")) return true;
      if (!in_.accept("false")) in_.unexpected("true or false");
      return false;
    } else if constexpr (std::is_same_v<T, std::string>) {
      return in_.text();
    } else if constexpr (std::is_same_v<T, Subgraph>) {
      return subgraph();
    } else if constexpr (AttributeEnum<T>) {
      const auto names = enum_names(T{});
      for (size_t value = 0; value < names.size(); ++value) {
        if (in_.accept(names[value])) return static_cast<T>(value);
      }
      in_.unexpected(fmt::format("a mode such as {}", names[1]));
    } else {
      return static_cast<T>(in_.integer(INT32_MIN, INT32_MAX));
    }
  }

  void attribute(Node& node) {
    for (const AttributeField& field : info(node.op).attributes) {
      if (!in_.accept(field.name)) continue;
      in_.expect('=');
      std::visit([&]<class T>(T Attributes::* member) { node.attributes.*member = attribute_value<T>(node); },
                 field.member);
      return;
    }
    in_.unexpected(fmt::format("an attribute of {}", name_of(node.op)));
  }

  Node node() {
    check_limit(formats::Limit::kOperators, ++totals_.operators, ErrorKind::kBadInput, "the graph has more");
    std::vector<Value> results;
    if (in_.at('%')) {
      results.push_back(declaration());
      while (in_.accept(',')) results.push_back(declaration());
      in_.expect('=');
    }
    Node node{.fused = in_.accept("fused")};
    node.op = in_.word("an operator", op_named);
    if (info(node.op).family == Family::kDeclaration) {
      fail(ErrorKind::kBadInput, R"(write 'const %name: type = values' or 'variable "name": type = values')");
    }
    node.inputs = operands();
    if (in_.at('{')) list('{', '}', [&] { attribute(node); });
    for (Value& result : results) node.outputs.push_back(define(std::move(result)));
    return node;
  }

  Scanner& in_;
  TextTotals& totals_;
  int depth_;
  Graph graph_;
  std::unordered_map<std::string, ValueId> ids_;
};

Graph parse_whole(std::string_view text, TextTotals& totals) {
  Scanner in(text);
  const auto whole = [&] {
    if (in.accept("tosa-text") && in.integer(1, INT32_MAX) > kTextVersion) {
      fail(ErrorKind::kBadInput, "this release reads the text form up to version {}", kTextVersion);
    }
    Graph graph = Parser(in, totals, 0).parse();
    if (!in.at_end()) in.unexpected("nothing after 'output'");
    return graph;
  };
  return with_context([&] { return fmt::format("line {}", in.line()); }, whole);
}

}  // namespace

Graph parse_graph(std::string_view file) {
  const std::string text = formats::to_utf8(file);
  TextTotals totals{.most_filled = 1 << 24};
  if (Graph graph = parse_whole(text, totals); totals.filled_bytes <= totals.most_filled) return graph;
  // The whole is now known to be within the limits.
  totals = {.most_filled = totals.filled_bytes};
  return parse_whole(text, totals);
}

}  // namespace tosafuzz::tosa
