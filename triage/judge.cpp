#include "triage/judge.h"

#include <array>
#include <nlohmann/json.hpp>

#include "oracle/oracle.h"
#include "triage/compare.h"

namespace tosafuzz::triage {
namespace {

using kernels::Path;

Outcome outcome_of_error(const Error& error) {
  if (error.kind() == ErrorKind::kUnsupported) return {Kind::kSkipped, {}, error.label(), error.message()};
  return {error.kind() == ErrorKind::kBadStream ? Kind::kBadStream : Kind::kInternalError,
          error.label(),
          {},
          error.message()};
}

Outcome in_worker(const std::function<Outcome()>& work, const targets::WorkerLimits& limits) {
  const targets::Reply reply = run_in_fresh_worker([&] { return encode(work()); }, limits);
  if (reply.status == targets::Reply::Status::kAnswered) return decode(reply.text).get<Outcome>();
  return {reply.status == targets::Reply::Status::kTimedOut ? Kind::kTimeout : Kind::kCrash, {}, {}, reply.text};
}

Outcome check_expected_values(const TestCase& test) {
  const auto outputs = oracle::run(test.graph, test.inputs, Path::kPlain);
  const auto problem = outputs ? difference(test.expected, *outputs) : outputs.error().message();
  return problem ? Outcome{Kind::kInternalError, {}, {}, *problem} : Outcome{};
}

Outcome our_own_fault(std::string stage, std::string_view what, const Outcome& seen) {
  return {Kind::kInternalError, std::move(stage), {}, fmt::format("{}: {}", what, seen.detail)};
}

}  // namespace

std::string_view name_of(Kind kind) {
  static constexpr std::array<std::string_view, 8> kNames{"agreed",  "skipped", "wrong_result", "bad_stream",
                                                          "lost_io", "crash",   "timeout",      "internal_error"};
  return kNames.at(static_cast<size_t>(kind));
}

void to_json(nlohmann::json& json, const Outcome& outcome) {
  json = {outcome.kind, outcome.stage, outcome.reason, outcome.detail};
}

void from_json(const nlohmann::json& json, Outcome& outcome) {
  outcome = {json.at(0), json.at(1), json.at(2), json.at(3)};
}

// CBOR, since messages quote names from users' files, which need not be UTF-8.
std::string encode(const nlohmann::json& json) {
  std::string text;
  nlohmann::json::to_cbor(json, text);
  return text;
}

nlohmann::json decode(const std::string& text) { return nlohmann::json::from_cbor(text); }

Outcome judge(const targets::Target& target, const TestCase& test, Path path) {
  const Result<targets::Execution> execution = target.run(test.graph, test.inputs, path);
  if (!execution) return outcome_of_error(execution.error());
  Outcome outcome{Kind::kAgreed, execution->stage, execution->stopped_because};
  if (execution->outputs.size() != test.expected.size()) {
    outcome.kind = Kind::kLostIo;
    outcome.detail = fmt::format("there are {} outputs, expected {}", execution->outputs.size(), test.expected.size());
  } else if (const auto text = difference(test.expected, execution->outputs)) {
    outcome.kind = Kind::kWrongResult;
    outcome.detail = *text;
  }
  return outcome;
}

Outcome judge_in_worker(const targets::Target& target, const TestCase& test, Path path,
                        const targets::WorkerLimits& limits) {
  return in_worker([&] { return judge(target, test, path); }, limits);
}

Outcome confirm(const targets::Target& target, const TestCase& test, const targets::WorkerLimits& limits) {
  if (const Outcome oracle = in_worker([&] { return check_expected_values(test); }, limits); oracle.failed()) {
    if (oracle.kind == Kind::kTimeout) return {Kind::kSkipped, {}, "too slow to confirm on the plain path"};
    return our_own_fault("oracle", "tosafuzz's oracle differs between its plain and vector paths", oracle);
  }
  const Outcome vector = judge_in_worker(target, test, Path::kVector, limits);
  if (!vector.failed()) return {Kind::kSkipped, {}, "a failure that did not repeat in a fresh worker"};
  Outcome plain = judge_in_worker(target, test, Path::kPlain, limits);
  if (!plain.failed()) return our_own_fault(vector.stage, "tosafuzz fails on its vector path alone", vector);
  if (plain.kind == Kind::kTimeout && vector.kind != Kind::kTimeout) {
    return {Kind::kSkipped, {}, "too slow to confirm on the plain path"};
  }
  return plain;
}

}  // namespace tosafuzz::triage
