#include "npu_sim/isa/codes.h"

namespace tosafuzz::npu_sim {

std::string_view name_of(Code code, Product product) {
#define TOSAFUZZ_NAME(enumerator, name, code) \
  case Code::enumerator: return name;
#define TOSAFUZZ_LOOK_IN(commands) \
  switch (code) { commands(TOSAFUZZ_NAME) default : break; }
  TOSAFUZZ_LOOK_IN(TOSAFUZZ_COMMON_COMMANDS);
  if (product != Product::kU85) TOSAFUZZ_LOOK_IN(TOSAFUZZ_U55_AND_U65_COMMANDS);
  if (product != Product::kU55) TOSAFUZZ_LOOK_IN(TOSAFUZZ_U65_AND_U85_COMMANDS);
  if (product == Product::kU55) TOSAFUZZ_LOOK_IN(TOSAFUZZ_U55_COMMANDS);
  if (product == Product::kU65) TOSAFUZZ_LOOK_IN(TOSAFUZZ_U65_COMMANDS);
  if (product == Product::kU85) TOSAFUZZ_LOOK_IN(TOSAFUZZ_U85_COMMANDS);
  return {};
#undef TOSAFUZZ_LOOK_IN
#undef TOSAFUZZ_NAME
}

}  // namespace tosafuzz::npu_sim
