#include "tosa/mlir/scanner.h"

#include <algorithm>
#include <charconv>

namespace tosafuzz::tosa::mlir {
namespace {

size_t word_length(std::string_view text) {
  size_t length = 0;
  while (length < text.size() && !text.substr(length).starts_with("->") &&
         (std::isalnum(static_cast<unsigned char>(text[length])) != 0 ||
          std::string_view("_.$-+").contains(text[length]))) {
    ++length;
  }
  return length;
}

}  // namespace

std::string_view Scanner::take(size_t size) {
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(taken.size());
  return taken;
}

std::string_view Scanner::rest() {
  while (true) {
    take(rest_.find_first_not_of(" \t\r\n"));
    if (!rest_.starts_with("//")) return rest_;
    line();
  }
}

std::string_view Scanner::line() { return take(rest_.find_first_of("\r\n")); }

bool Scanner::accept(std::string_view punctuation) { return at(punctuation) && !take(punctuation.size()).empty(); }

void Scanner::expect(std::string_view punctuation) {
  if (!accept(punctuation)) unexpected(fmt::format("'{}'", punctuation));
}

bool Scanner::accept_word(std::string_view wanted) { return word_length(rest()) == wanted.size() && accept(wanted); }

std::string_view Scanner::word() { return take(word_length(rest())); }

size_t Scanner::end_of_string(size_t start) const {
  for (size_t at = start + 1; at < rest_.size() && rest_[at] != '\n'; at += rest_[at] == '\\' ? 2 : 1) {
    if (rest_[at] == '"') return at;
  }
  fail(kSyntax, "a string is not closed");
}

std::string Scanner::string() {
  if (!at("\"")) unexpected("a string");
  std::string_view quoted = take(end_of_string(0) + 1).substr(1);
  quoted.remove_suffix(1);
  std::string text;
  for (size_t at = quoted.find('\\'); at != std::string_view::npos; at = quoted.find('\\')) {
    text += quoted.substr(0, at);
    const std::string_view escape = quoted.substr(at + 1, 2);
    uint8_t byte = 0;
    const bool is_hex = std::from_chars(escape.begin(), escape.end(), byte, 16).ptr == escape.begin() + 2;
    text += is_hex ? static_cast<char>(byte) : escape[0] == 'n' ? '\n' : escape[0] == 't' ? '\t' : escape[0];
    quoted.remove_prefix(at + (is_hex ? 3 : 2));
  }
  return text.append(quoted);
}

std::string Scanner::name() {
  if (at("\"")) return string();
  const std::string_view text = word();
  if (text.empty()) unexpected("a name");
  return std::string(text);
}

std::string_view Scanner::until_unnested(bool ends_at_comma) {
  rest();
  size_t at = 0;
  for (int64_t depth = 0; at < rest_.size(); ++at) {
    const char c = rest_[at];
    if (c == '"') {
      at = end_of_string(at);
    } else if (c == '/' && rest_.substr(at).starts_with("//")) {
      at = std::min(rest_.find_first_of("\r\n", at), rest_.size() - 1);
    } else if (c == '-' && rest_.substr(at).starts_with("->")) {
      ++at;
    } else if (c == '(' || c == '[' || c == '{' || c == '<') {
      ++depth;
    } else if (c == ',' ? ends_at_comma && depth == 0 : (c == ')' || c == ']' || c == '}' || c == '>') && --depth < 0) {
      break;
    }
  }
  return take(at);
}

std::string_view Scanner::bracketed() {
  constexpr std::string_view kOpening = "([{<";
  const size_t kind = rest().empty() ? std::string_view::npos : kOpening.find(rest_.front());
  if (kind == std::string_view::npos) unexpected("a bracket");
  take(1);
  const std::string_view inside = until_unnested(/*ends_at_comma=*/false);
  expect(std::string_view(")]}>").substr(kind, 1));
  return inside;
}

void Scanner::unexpected(std::string_view expected) {
  if (rest().empty()) fail(kSyntax, "expected {}, but the text ends", expected);
  if (static_cast<unsigned char>(rest_.front()) >= 0x80) {
    fail(kSyntax, "expected {}, but found a character that is not ASCII", expected);
  }
  fail(kSyntax, "expected {}, but found '{}'", expected,
       rest_.substr(0, std::clamp<size_t>(word_length(rest_), 1, 40)));
}

}  // namespace tosafuzz::tosa::mlir
