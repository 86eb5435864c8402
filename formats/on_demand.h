#pragma once

// A shared library that few commands need is loaded when it is first called. Loading them all would double the time
// that the program takes to start.
namespace tosafuzz::formats {

/// Throws kBadInput if the library cannot be loaded, or lacks the function.
void* function_in(const char* library, const char* name);

}  // namespace tosafuzz::formats

/// The function `name`, which the library's header declares.
#define TOSAFUZZ_ON_DEMAND(library, name)                                                                            \
  ([] {                                                                                                              \
    static const auto found = reinterpret_cast<decltype(&(name))>(::tosafuzz::formats::function_in(library, #name)); \
    return found;                                                                                                    \
  }())
