#pragma once

#include <string_view>

// From what Vela said when it gave no model, to an Error of the right kind.
namespace tosafuzz::targets::vela {

/// The label of Vela's own failures.
inline constexpr std::string_view kStage = "vela";

/// For "RuntimeError: ...". An orderly refusal is kUnsupported, with a label that is the same for every graph of one
/// cause. Running out of memory is kCrash, and anything else is kInternal.
[[noreturn]] void throw_for_exception(std::string_view exception);

/// The same for all that the command printed before it ended in failure.
[[noreturn]] void throw_for_output(std::string_view ending, std::string_view printed);

/// Throws kUnsupported, since no graph is the cause.
[[noreturn]] void throw_for_broken_installation(std::string_view printed);

/// Throws kCrash. `ending` is "died of SIGSEGV" or the like.
[[noreturn]] void throw_for_death(std::string_view ending, std::string_view printed);

}  // namespace tosafuzz::targets::vela
