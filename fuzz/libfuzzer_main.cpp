#include "fuzz/parsers.h"

// CMake compiles this file once for each parser, with TOSAFUZZ_PARSER set to its entry point.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tosafuzz::fuzz::TOSAFUZZ_PARSER({data, size});
  return 0;
}
