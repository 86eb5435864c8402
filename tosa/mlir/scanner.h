#pragma once

#include <string>
#include <string_view>

#include "formats/error.h"

namespace tosafuzz::tosa::mlir {

/// Text that parse_mlir() cannot follow. MLIR's own parser may.
inline constexpr Cause kSyntax{ErrorKind::kBadInput, "MLIR syntax"};

/// The tokens of MLIR's text. Blanks and comments before a token are skipped.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  /// The text from the next token on.
  std::string_view rest();
  bool at(std::string_view punctuation) { return rest().starts_with(punctuation); }
  bool accept(std::string_view punctuation);
  void expect(std::string_view punctuation);
  bool accept_word(std::string_view wanted);
  /// Takes an identifier or a number. It is empty if there is none.
  std::string_view word();
  /// Takes a quoted string, and resolves its escapes.
  std::string string();
  /// Takes a word or a quoted string.
  std::string name();
  /// Takes an opening bracket of any kind, and returns the text up to the one that closes it.
  std::string_view bracketed();
  /// Takes the text up to a comma or a closing bracket that is not nested in it.
  std::string_view item() { return until_unnested(/*ends_at_comma=*/true); }
  /// Takes the text up to the end of the line.
  std::string_view line();

  /// Calls `element` for each item of a list that ends with `close`.
  template <class Element>
  void list(std::string_view close, const Element& element) {
    if (accept(close)) return;
    do {
      element();
    } while (accept(","));
    expect(close);
  }

  [[noreturn]] void unexpected(std::string_view expected);

 private:
  std::string_view take(size_t size);
  std::string_view until_unnested(bool ends_at_comma);
  size_t end_of_string(size_t start) const;

  std::string_view rest_;
};

}  // namespace tosafuzz::tosa::mlir
