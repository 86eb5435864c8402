#include "fuzz/parsers.h"

// The build compiles this once for each parser.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tosafuzz::fuzz::TOSAFUZZ_PARSER({data, size});
  return 0;
}
