#include <rapidcheck.h>

#include <sstream>

#include "testing/testing.h"

namespace tosafuzz::test {

::testing::AssertionResult holds_for_all(int cases, const std::function<std::string(ByteView)>& problem) {
  // RapidCheck's integers are small while its size is, but a choice needs the whole byte. A graph of fifty operators
  // takes a few thousand.
  const auto bytes = rc::gen::scale(30, rc::gen::container<Bytes>(rc::gen::resize(100, rc::gen::arbitrary<uint8_t>())));
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = cases;
  const rc::detail::TestResult result = rc::detail::checkTestable(
      [&] {
        const std::string found = problem(*bytes);
        if (!found.empty()) RC_FAIL(found);
      },
      rc::detail::TestMetadata(), parameters);
  if (result.is<rc::detail::SuccessResult>()) return ::testing::AssertionSuccess();
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  return ::testing::AssertionFailure() << message.str();
}

}  // namespace tosafuzz::test
