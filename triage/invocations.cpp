#include "triage/invocations.h"

#include <algorithm>

#include "oracle/oracle.h"
#include "tosa/invocations.h"

namespace tosafuzz::triage {

std::optional<int64_t> first_wrong_invocation(const TestCase& test, std::span<const Bytes> outputs) {
  const int64_t count = invocation_count(test.graph, test.inputs);
  int64_t first = count;
  for (size_t i = 0; i < std::min(outputs.size(), test.expected.size()); ++i) {
    const ByteView expected = test.expected[i].bytes();
    if (expected.size() != outputs[i].size() || expected.empty()) continue;
    const int64_t same = std::ranges::mismatch(expected, outputs[i]).in1 - expected.begin();
    first = std::min(first, same / (std::ssize(expected) / count));
  }
  return first < count ? std::optional(first) : std::nullopt;
}

void offer_fewer_invocations(const TestCase& test, const Outcome& outcome,
                             const std::function<bool(const TestCase&)>& takes) {
  if (!is_stacked(test.graph, test.inputs)) return;
  const int64_t count = invocation_count(test.graph, test.inputs);
  const auto offer = [&](int64_t first, int64_t length) {
    TestCase shorter = test;
    shorter.inputs = tosa::invocations_of(test.inputs, first, length);
    Result<std::vector<tosa::Tensor>> expected = oracle::run(test.graph, shorter.inputs);
    if (!expected) return false;
    shorter.expected = std::move(*expected);
    return takes(shorter);
  };
  // A wrong result needs the invocation that shows it, and perhaps some before. Any other failure needs some first
  // ones.
  const std::optional<int64_t> wrong =
      outcome.kind == Kind::kWrongResult ? first_wrong_invocation(test, outcome.outputs) : std::nullopt;
  const int64_t end = wrong.value_or(count - 1) + 1;
  for (int64_t length = 1; length < end; length = length < 4 ? length + 1 : 2 * length) {
    if (offer(wrong ? end - length : 0, length)) return;
  }
  if (end < count || count == 1) offer(0, end);
}

}  // namespace tosafuzz::triage
