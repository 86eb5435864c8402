#include "reports/benchmarks.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "formats/json.h"
#include "results/stored.h"
#include "results/timing.h"

namespace tosafuzz::reports {
namespace {

using Json = nlohmann::json;

/// The least time that is accepted, so that ratios of times stay finite.
constexpr double kShortestTime = 1e-15;

int64_t whole_figure_at(const Json& owner, const char* key) {
  return results::count_at(owner, key, static_cast<int64_t>(results::kLargestFigure));
}

/// Reads a list of uniquely named entries. An error message names the entry at fault.
template <class Read>
auto named_entries(const Json& owner, const char* key, const Read& read) {
  std::vector<std::invoke_result_t<Read, const Json&>> entries;
  std::set<std::string> names;
  for (const Json& entry : results::list_at(owner, key)) {
    const std::string name = entry.at("name");
    const std::string shown = fmt::format("'{:.80}'", printable(name));
    if (!names.insert(name).second) fail(ErrorKind::kBadInput, "\"{}\" has {} twice", key, shown);
    entries.push_back(with_context(shown, [&] { return read(entry); }));
  }
  return entries;
}

Timing timing_from(const Json& stored) {
  Timing timing{
      stored.at("name"), {}, results::figure_at(stored, "work"), stored.at("work_unit"), stored.at("is_peer")};
  for (const Json& each : results::list_at(stored, "seconds")) {
    timing.seconds.push_back(results::figure_in(each, "seconds", kShortestTime));
  }
  if (timing.seconds.empty()) fail(ErrorKind::kBadInput, "\"seconds\" is empty");
  return timing;
}

Comparison comparison_from(const Json& stored) {
  Comparison comparison{stored.at("name"), stored.at("meaning"), results::figure_at(stored, "value"),
                        results::figure_at(stored, "low"), results::figure_at(stored, "high")};
  if (stored.contains("at_least")) comparison.at_least = results::figure_at(stored, "at_least");
  if (stored.contains("at_most")) comparison.at_most = results::figure_at(stored, "at_most");
  return comparison;
}

/// The key of each cost in bench.json. Every build has the first three.
constexpr auto kCostKeys = std::to_array<std::pair<const char*, const char*>>({
    {"stream_bytes", "stream_bytes"},
    {"constant_bytes", "constant_bytes"},
    {"memory_bytes", "scratch_bytes"},
    {"fast_memory_bytes", "fast_scratch_bytes"},
    {"cycles", "cycles"},
    {"estimated_cycles", "estimated_cycles"},
    {"cpu_operators", "cpu_operators"},
    {"cpu_work", "cpu_work"},
});

ModelBuild model_build_from(const Json& stored) {
  const auto if_there = [&](const char* key) { return stored.contains(key) ? whole_figure_at(stored, key) : 0; };
  const std::string version = stored.at("version");
  ModelBuild build{version,
                   stored.at("model"),
                   stored.at("npu"),
                   stored.value("build", version),
                   stored.value("target", "vela"),
                   results::figure_at(stored, "compile_seconds"),
                   if_there("compile_bytes"),
                   if_there("operators")};
  for (const auto& [cost, key] : kCostKeys) {
    if (build.costs.size() < 3 || stored.contains(key)) build.costs[cost] = whole_figure_at(stored, key);
  }
  return build;
}

BenchRun bench_from(const Json& stored) {
  results::check_format(stored, kBenchFormat);
  BenchRun run;
  run.timings = named_entries(stored, "timings", timing_from);
  run.counts = named_entries(stored, "counts", [](const Json& count) {
    return ExactCount{count.at("name"), whole_figure_at(count, "value")};
  });
  run.comparisons = named_entries(stored, "comparisons", comparison_from);
  for (const Json& build : results::list_at(stored, "vela")) {
    run.builds.push_back(model_build_from(build));
  }
  stored.at("started").get_to(run.started);
  if (!results::is_utc_text(run.started)) {
    fail(ErrorKind::kBadInput, "\"started\" must be a time such as 2026-12-29T06:39:07Z");
  }
  stored.at("machine").get_to(run.machine);
  stored.at("versions").get_to(run.versions);
  stored.at("skipped").get_to(run.skipped);
  return run;
}

}  // namespace

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::string ModelBuild::name() const { return fmt::format("{}/{}/{}", target, model, npu); }

double Timing::median() const { return median_of(seconds); }

Json bench_json(const BenchRun& run) {
  Json json{{"format", kBenchFormat},   {"started", run.started},       {"machine", run.machine},
            {"versions", run.versions}, {"timings", Json::array()},     {"counts", Json::array()},
            {"vela", Json::array()},    {"comparisons", Json::array()}, {"skipped", run.skipped}};
  for (const Timing& timing : run.timings) {
    json["timings"].push_back({{"name", timing.name},
                               {"median", timing.median()},
                               {"seconds", timing.seconds},
                               {"work", timing.work},
                               {"work_unit", timing.work_unit},
                               {"is_peer", timing.is_peer}});
  }
  for (const ExactCount& count : run.counts) json["counts"].push_back({{"name", count.name}, {"value", count.value}});
  for (const Comparison& comparison : run.comparisons) {
    Json& entry = json["comparisons"].emplace_back(Json{{"name", comparison.name},
                                                        {"meaning", comparison.meaning},
                                                        {"value", comparison.value},
                                                        {"low", comparison.low},
                                                        {"high", comparison.high},
                                                        {"is_met", comparison.is_met()}});
    if (comparison.at_least) entry["at_least"] = *comparison.at_least;
    if (comparison.at_most) entry["at_most"] = *comparison.at_most;
  }
  for (const ModelBuild& build : run.builds) {
    Json& entry = json["vela"].emplace_back(Json{{"version", build.version},
                                                 {"model", build.model},
                                                 {"npu", build.npu},
                                                 {"compile_seconds", build.compile_seconds}});
    if (build.build != build.version) entry["build"] = build.build;
    if (build.target != "vela") entry["target"] = build.target;
    if (build.compile_bytes > 0) entry["compile_bytes"] = build.compile_bytes;
    if (build.operators > 0) entry["operators"] = build.operators;
    for (const auto& [cost, key] : kCostKeys) {
      if (build.costs.contains(cost)) entry[key] = build.costs.at(cost);
    }
  }
  return json;
}

BenchRun parse_bench(std::string_view text) {
  const Json stored = formats::parse_json(text);
  return results::reading("benchmark run", [&] { return bench_from(stored); });
}

}  // namespace tosafuzz::reports
