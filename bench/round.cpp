#include "bench/round.h"

#include <cstdlib>

#include "bench/machine.h"
#include "formats/file.h"

namespace tosafuzz::bench {
namespace {

bool may_skip() {
  const char* required = std::getenv("TOSAFUZZ_REQUIRE_DATA");
  return required == nullptr || std::string_view(required) != "1";
}

}  // namespace

Round::Round(Plan round_plan) : plan(std::move(round_plan)), results(run_on_this_machine()) {}

void Round::measure(const std::string& name, const std::function<void()>& body) {
  if (!wants(plan, name)) return;
  const Result<void> done = attempt(body);
  if (done) return;
  if (done.error().label() != kMissing.label || !may_skip()) throw done.error().in(name);
  results.skipped[name] = done.error().message();
}

std::vector<double> Round::race(const std::string& name, const Amount& amount, const Contender& ours,
                                const std::vector<Peer>& peers) {
  std::vector<Contender> contenders{ours};
  for (const Peer& peer : peers) contenders.push_back(peer.contender);
  std::vector<double> seconds = take_turns(contenders, plan.quick);
  add_timing(name, amount, seconds[0]);
  for (size_t i = 0; i < peers.size(); ++i) add_timing(name + "/" + peers[i].name, amount, seconds[i + 1], true);
  return seconds;
}

void Round::add_timing(const std::string& name, const Amount& amount, double seconds, bool is_peer) {
  results.timings.push_back({name, {seconds}, amount.value, amount.unit, is_peer});
}

void Round::add_comparison(const std::string& name, double value, const std::string& meaning, const Goal& goal) {
  results.comparisons.push_back({name, meaning, value, value, value, goal.at_least, goal.at_most});
}

void Round::add_count(const std::string& name, int64_t value) { results.counts.push_back({name, value}); }

Bytes Round::kept(const std::string& file, const std::function<Bytes()>& make) const {
  const std::filesystem::path path = plan.scratch / file;
  if (!formats::path_exists(path)) formats::write_file(path, make());
  return formats::read_file(path);
}

}  // namespace tosafuzz::bench
