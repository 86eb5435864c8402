#include "npu_sim/isa/codes.h"

namespace tosafuzz::npu_sim {

std::string_view name_of(Code code, Product product) {
#define TOSAFUZZ_NAME(enumerator, name, code) \
  case Code::enumerator: return name;
  switch (code) {
    TOSAFUZZ_COMMON_COMMANDS(TOSAFUZZ_NAME)
    default: break;
  }
  if (product == Product::kU85) {
    switch (code) {
      TOSAFUZZ_U85_COMMANDS(TOSAFUZZ_NAME)
      default: return {};
    }
  }
  switch (code) {
    TOSAFUZZ_U55_COMMANDS(TOSAFUZZ_NAME)
    default: return {};
  }
#undef TOSAFUZZ_NAME
}

}  // namespace tosafuzz::npu_sim
