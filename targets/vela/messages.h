#pragma once

#include <string_view>

// Turns the output of a failed Vela run into an Error of the right kind.
namespace tosafuzz::targets::vela {

/// The label of Vela's own failures.
inline constexpr std::string_view kStage = "vela";

/// Throws the Error for a Python exception such as "RuntimeError: ...". An orderly refusal is kUnsupported, with one
/// label for each cause. Running out of memory is kCrash, and anything else is kInternal.
[[noreturn]] void throw_for_exception(std::string_view exception);

/// Finds the exception in all that a failed Vela command printed, and throws as throw_for_exception() does.
[[noreturn]] void throw_for_output(std::string_view ending, std::string_view printed);

/// Throws kUnsupported for a Vela that cannot start, since the graph is not the cause.
[[noreturn]] void throw_for_broken_installation(std::string_view printed);

/// Throws kCrash. `ending` is "died of SIGSEGV" or the like.
[[noreturn]] void throw_for_death(std::string_view ending, std::string_view printed);

}  // namespace tosafuzz::targets::vela
