#include "tosa/rules.h"

#include <array>

namespace tosafuzz::tosa {

std::span<const Cause> all_rules() {
#define TOSAFUZZ_RULE_CAUSE(enumerator, label, verdict) Cause(ErrorKind::verdict, label),
  static constexpr std::array kRules{TOSAFUZZ_RULES(TOSAFUZZ_RULE_CAUSE)};
#undef TOSAFUZZ_RULE_CAUSE
  return kRules;
}

}  // namespace tosafuzz::tosa
