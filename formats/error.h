#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <expected>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "tosafuzz/error.h"

// Readers and inner helpers throw Error. A function whose failure is a verdict that callers act on (verifier, oracle,
// compiler, simulator) returns it in a Result. Every folder uses these, so they stand in the outer namespace.
namespace tosafuzz {

template <class T>
using Result = std::expected<T, Error>;

[[noreturn]] void throw_formatted(Cause cause, fmt::string_view format, fmt::format_args args);

template <class... Args>
[[noreturn]] void fail(Cause cause, fmt::format_string<const Args&...> format, const Args&... args) {
  throw_formatted(cause, format, fmt::make_format_args(args...));
}

/// Refuses something legal. `what` is the label, so it should name the feature and hold no particular value.
[[noreturn]] void unsupported(std::string_view what);

/// Calls `body`, and returns an Error that it throws.
template <class Body>
Result<std::invoke_result_t<Body>> attempt(const Body& body) {
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Body>>) {
      body();
      return {};
    } else {
      return body();
    }
  } catch (const Error& error) {
    return std::unexpected(error);
  }
}

/// The opposite of attempt().
template <class T>
T value_or_throw(Result<T> result) {
  if (!result) throw Error(std::move(result.error()));
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

/// Calls `body`, and puts `place` before the message of an Error that it throws. `place` is text, or a function that
/// makes the text when it is needed.
template <class Place, class Body>
decltype(auto) with_context(const Place& place, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    if constexpr (std::is_invocable_v<Place>) {
      throw error.in(place());
    } else {
      throw error.in(place);
    }
  }
}

/// `text` with control characters written as \xNN, so that names from a file cannot break a line or steer a terminal.
std::string printable(std::string_view text);

}  // namespace tosafuzz
