#include "formats/c_array.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include <functional>
#include <utility>
#include "formats/encoding.h"
#include "formats/file.h"
#include "formats/limits.h"

namespace tosafuzz::formats {
namespace {

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_number_token(std::string_view token) { return !token.empty() && token[0] >= '0' && token[0] <= '9'; }

/// Splits C into words, numbers, quoted literals, whole directives and single signs, and leaves out comments.
class CTokens {
 public:
  explicit CTokens(std::string_view source) : source_(source) { take(); }

  /// Empty at the end.
  std::string_view peek() const { return token_; }
  std::string_view take() {
    skip_blanks();
    const size_t start = at_;
    at_ = token_end();
    return std::exchange(token_, source_.substr(start, at_ - start));
  }
  bool accept(std::string_view token) { return peek() == token && !take().empty(); }
  int64_t line() const { return 1 + std::ranges::count(source_.substr(0, at_ - token_.size()), '\n'); }

 private:
  size_t after(std::string_view end, size_t from) const {
    const size_t found = source_.find(end, from);
    return found == std::string_view::npos ? source_.size() : found + end.size();
  }

  void skip_blanks() {
    for (size_t before = SIZE_MAX; at_ != before;) {
      before = at_;
      at_ = std::min(source_.find_first_not_of(" \t\r\n\f\v\\", at_), source_.size());
      if (source_.substr(at_).starts_with("//")) at_ = std::min(source_.find_first_of("\r\n", at_), source_.size());
      if (source_.substr(at_).starts_with("/*")) at_ = after("*/", at_ + 2);
    }
  }

  size_t token_end() const {
    if (at_ == source_.size()) return at_;
    const char first = source_[at_];
    size_t end = at_ + 1;
    if (is_word_character(first)) {
      while (end < source_.size() && (is_word_character(source_[end]) || source_[end] == '.')) ++end;
    } else if (first == '#') {
      // A comment that starts in a directive may go on over several lines, so it ends the token.
      while (end < source_.size() && source_[end] != '\n' && source_[end] != '\r' &&
             !source_.substr(end).starts_with("/*")) {
        end += source_.substr(end).starts_with("\\\r\n") ? 3 : source_[end] == '\\' ? 2 : 1;
      }
    } else if (first == '"' || first == '\'') {
      while (end < source_.size() && source_[end] != first && source_[end] != '\n') end += source_[end] == '\\' ? 2 : 1;
      ++end;
    }
    return std::min(end, source_.size());
  }

  std::string_view source_;
  size_t at_ = 0;
  std::string_view token_;
};

struct CArray {
  std::string name;
  int width = 1;
  std::optional<int64_t> stated_count;
  Bytes bytes;
  /// Why the initialiser could not be read to its end.
  std::string problem;
};

std::optional<int64_t> integer_of(std::string_view token) {
  token = token.substr(0, token.find_last_not_of("uUlL") + 1);
  const bool has_prefix = token.size() > 2 && token[0] == '0' && !is_number_token(token.substr(1));
  const int base = !has_prefix                ? (token.starts_with('0') ? 8 : 10)
                   : (token[1] | 0x20) == 'x' ? 16
                   : (token[1] | 0x20) == 'b' ? 2
                                              : 0;
  token.remove_prefix(has_prefix ? 2 : 0);
  uint64_t value = 0;
  if (base == 0 ||
      std::from_chars(token.begin(), token.end(), value, base) != std::from_chars_result{token.end(), std::errc()}) {
    return std::nullopt;
  }
  return static_cast<int64_t>(value);
}

/// The bytes of a string or character literal, without a final zero.
std::optional<Bytes> bytes_of_literal(std::string_view token) {
  if (token.size() < 2 || token.back() != token.front()) return std::nullopt;
  constexpr std::string_view kLetters = "abfnrtv";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v";
  Bytes bytes;
  for (std::string_view rest = token.substr(1, token.size() - 2); !rest.empty();) {
    const bool is_escape = rest.size() > 1 && rest[0] == '\\';
    const char c = rest[is_escape ? 1 : 0];
    size_t length = is_escape ? 2 : 1;
    uint8_t byte = is_escape && kLetters.contains(c) ? kMeanings[kLetters.find(c)] : c;
    if (is_escape && (c == 'x' || is_number_token(rest.substr(1)))) {
      const std::string_view digits = c == 'x' ? rest.substr(2) : rest.substr(1, 3);
      const auto [end, error] = std::from_chars(digits.begin(), digits.end(), byte, c == 'x' ? 16 : 8);
      if (error != std::errc()) return std::nullopt;
      length = end - rest.begin();
    }
    bytes.push_back(byte);
    rest.remove_prefix(length);
  }
  return bytes;
}

int width_of(std::string_view type) {
  if (type.ends_with("int16_t") || type == "short") return 2;
  if (type.ends_with("int32_t") || type == "int") return 4;
  return type.ends_with("int64_t") ? 8 : 0;
}

class CArrayReader {
 public:
  explicit CArrayReader(std::string_view source) : tokens_(source), unfolding_(source.size()) {}

  std::vector<CArray> read() && {
    // `xxd -i` writes the numbers alone for its standard input.
    if (is_number_token(tokens_.peek())) read_list({"the list"}, 0);
    CArray declared;
    bool is_array = false;
    for (int depth = 0; !tokens_.peek().empty();) {
      const std::string_view token = tokens_.take();
      if (token == "(" || token == ")") depth = std::max(depth + (token == "(" ? 1 : -1), 0);
      if (depth > 0 && token != ";") continue;
      if (token == "[" && !tokens_.accept("[")) {
        const auto count = is_number_token(tokens_.peek()) ? integer_of(tokens_.take()) : std::nullopt;
        declared.stated_count = !std::exchange(is_array, true) && tokens_.peek() == "]" ? count : std::nullopt;
      } else if (is_word_character(token[0]) && !is_array) {
        declared.name = token;
        if (declared.width == 1) declared.width = std::max(width_of(token), 1);
      } else if (token == "=" && is_array && tokens_.peek().starts_with('"')) {
        read_list(declared, 0);
      } else if (token == "{" && starts_values()) {
        read_list(declared, 1);
      }
      if (token == ";" || token == "{" || token == "}") {
        std::tie(declared, is_array, depth) = std::tuple(CArray(), false, 0);
      }
    }
    return std::move(arrays_);
  }

 private:
  bool starts_values() const {
    return is_number_token(tokens_.peek()) ||
           (!tokens_.peek().empty() && std::string_view("{-+(\"'").contains(tokens_.peek()[0]));
  }

  /// Reads up to the brace that closes `depth` open ones, or without any up to a semicolon.
  void read_list(CArray array, int depth) {
    const bool has_braces = depth > 0;
    while (array.problem.empty() && (has_braces ? depth > 0 : !tokens_.peek().empty() && tokens_.peek() != ";")) {
      if (tokens_.accept("{")) {
        ++depth;
      } else if (tokens_.accept("}")) {
        --depth;
      } else if (!tokens_.accept(",")) {
        read_element(array);
      }
    }
    const int64_t count = std::ssize(array.bytes) / array.width;
    if (array.problem.empty() && array.stated_count.value_or(count) < count) {
      array.problem = fmt::format("it has {} elements, but its size is {}", count, array.stated_count.value_or(0));
    }
    if (array.bytes.empty()) return;
    // An array that is given only its first few elements, as in {0}, is a buffer and no file.
    if (array.stated_count.value_or(count) / 2 > count && count < 8) return;
    if (array.problem.empty() && array.stated_count) {
      unfolding_.add(std::min(*array.stated_count, int64_t{1} << 40) * array.width);
      array.bytes.resize(*array.stated_count * array.width);
    }
    arrays_.push_back(std::move(array));
  }

  void read_element(CArray& array) {
    if (tokens_.accept("(")) {  // A cast.
      while (!tokens_.peek().empty() && is_word_character(tokens_.peek()[0]) && !is_number_token(tokens_.peek())) {
        tokens_.take();
      }
      if (!tokens_.accept(")")) return complain(array, "a cast");
    }
    const bool is_negative = tokens_.accept("-");
    if (!is_negative) tokens_.accept("+");
    const std::string_view token = tokens_.peek();
    if (token.starts_with('"') || token.starts_with('\'')) {
      const std::optional<Bytes> text = bytes_of_literal(token);
      if (!text || is_negative || array.width != 1) return complain(array, "a literal of bytes");
      array.bytes.insert(array.bytes.end(), text->begin(), text->end());
      tokens_.take();
      return;
    }
    const std::optional<int64_t> number = is_number_token(token) ? integer_of(token) : std::nullopt;
    const Int128 value = Int128{number.value_or(0)} * (is_negative ? -1 : 1);
    if (!number || !fits_signed(value, 8 * array.width + (value < 0 ? 0 : 1))) {
      return complain(array, fmt::format("a number of {} bits", 8 * array.width));
    }
    append_le(array.bytes, static_cast<uint64_t>(value), array.width);
    tokens_.take();
    if (tokens_.peek() != "," && tokens_.peek() != "}" && !tokens_.peek().empty()) complain(array, "a comma");
  }

  void complain(CArray& array, std::string_view expected) {
    // Counting lines takes time, and a source may have any number of lists that are of no interest.
    const std::string place = ++complaints_ <= 100 ? fmt::format("line {}: ", tokens_.line()) : "";
    array.problem = tokens_.peek().empty()
                        ? "it is cut short"
                        : fmt::format("{}expected {}, but found '{:.40}'", place, expected, tokens_.peek());
  }

  CTokens tokens_;
  Unfolding unfolding_;
  std::vector<CArray> arrays_;
  int complaints_ = 0;
};

bool holds_model(const CArray& array) {
  constexpr std::array<std::string_view, 3> kIdentifiers{"TFL3", "ET12", "TOSA"};
  return as_text(array.bytes).starts_with("COP") ||
         std::ranges::any_of(kIdentifiers, [&](std::string_view name) { return has_identifier(array.bytes, name); });
}

}  // namespace

bool is_c_source(const std::filesystem::path& path) {
  constexpr std::array<std::string_view, 10> kEndings{".c",  ".cc",  ".cpp", ".cxx", ".h",
                                                      ".hh", ".hpp", ".hxx", ".inc", ".ino"};
  return std::ranges::count(kEndings, to_lower(path.extension())) > 0;
}

Bytes parse_c_array(std::string_view source) {
  std::vector<CArray> arrays = CArrayReader(source).read();
  if (std::ranges::any_of(arrays, holds_model)) std::erase_if(arrays, std::not_fn(holds_model));
  if (arrays.empty()) fail(ErrorKind::kBadInput, "the source defines no array of integers");
  if (arrays.size() > 1) {
    fail(ErrorKind::kBadInput, "the source has {} {}, such as {:.60} and {:.60}; give a file with only one",
         arrays.size(), holds_model(arrays[0]) ? "models" : "arrays and no model", arrays[0].name, arrays[1].name);
  }
  if (!arrays[0].problem.empty()) fail(ErrorKind::kBadInput, "{:.60}: {}", arrays[0].name, arrays[0].problem);
  return std::move(arrays[0].bytes);
}

Bytes read_file_or_array(const std::filesystem::path& path) {
  Bytes file = read_file(path);
  if (!is_c_source(path)) return file;
  return with_context(path.string(), [&] { return parse_c_array(to_utf8(as_text(file))); });
}

}  // namespace tosafuzz::formats
