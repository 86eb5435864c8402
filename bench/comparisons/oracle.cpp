// The oracle on real networks: as a command and from a file's bytes beside Arm's reference model, and prepared beside
// XNNPACK.

#include "oracle/oracle.h"

#include <cmath>

#include "bench/comparisons/comparisons.h"
#include "bench/graphs.h"
#include "bench/machine.h"
#include "bench/models.h"
#include "bench/peers/server.h"
#include "formats/file.h"
#include "oracle/bounds/acceptance.h"
#include "oracle/prepared.h"
#include "targets/process.h"
#include "targets/target.h"
#include "tosa/floats.h"
#include "tosa/serializer/serializer.h"

namespace tosafuzz::bench {
namespace {

constexpr const char* kBesideArm = "times as fast as Arm's reference model";
constexpr const char* kBesideArmsCommand = "times as fast as Arm's reference model, each as a whole command";
constexpr const char* kBesideXnnpack = "times the time of XNNPACK, which is not exact";

/// XNNPACK rounds in its own way, and a deep network makes more of that. Unrelated int8 values are 85 apart.
constexpr double kMostMeanDifference = 8;

void expect_close(std::span<const Bytes> found, const std::vector<tosa::Tensor>& expected) {
  if (!std::ranges::equal(found, expected, {}, std::ranges::ssize, &tosa::Tensor::size)) {
    fail(kWrongResult, "XNNPACK's outputs have other sizes than the expected ones");
  }
  for (size_t k = 0; k < found.size(); ++k) {
    int64_t sum = 0;
    for (int64_t i = 0; i < expected[k].size(); ++i) sum += std::abs(static_cast<int8_t>(found[k][i]) - expected[k][i]);
    if (static_cast<double>(sum) > kMostMeanDifference * static_cast<double>(expected[k].size())) {
      fail(kWrongResult, "XNNPACK's output {} is far from the expected one", k);
    }
  }
}

double load_and_run(Round& round, const std::string& name, const Model& model, Server& arm) {
  std::vector<ByteView> arguments = bytes_of(model.inputs);
  arguments.insert(arguments.begin(), model.file);
  expect_outputs("Arm's model", arm.prepare("run", arguments), model.expected);
  const auto ours = [&] { return value_or_throw(oracle::run(tosa::deserialize(model.file), model.inputs)); };
  expect_outputs(ours(), model.expected);
  const auto seconds = round.race(name, macs_of(model.graph), in_this_process(ours), {{"arm", arm.contender()}});
  round.add_comparison(name, seconds[1] / seconds[0], kBesideArm, {.at_least = 5});
  return seconds[1] / seconds[0];
}

/// Arm's program itself, and not the Python script that pip puts in front of it.
std::string arms_command(const Plan& plan) {
  const auto script = targets::find_program(plan.python).transform([](std::filesystem::path python) {
    return python.replace_filename("tosa_reference_model");
  });
  if (!script || !formats::path_exists(*script)) {
    fail(kMissing, "tosa_reference_model is missing (--python needs tosa-tools)");
  }
  return targets::make_target("refmodel:" + targets::pair_text("path", script->string()))->backend().files().front();
}

/// Each command reads a copy of the case, and writes its outputs.
double run_as_command(Round& round, const std::string& name, const Model& model) {
  const formats::TemporaryFolder folder;
  for (const std::filesystem::path& file : formats::files_below(model.folder)) {
    formats::write_file(folder.path() / file, formats::read_file(model.folder / file));
  }
  const auto command = [](std::vector<std::string> words) -> Contender {
    return [words = std::move(words)](int64_t repeats) {
      double seconds = 0;
      for (int64_t i = 0; i < repeats; ++i) seconds += cpu_seconds_of(words);
      return seconds;
    };
  };
  // Ours fails unless its outputs are the expected ones.
  const auto seconds =
      round.race(name, macs_of(model.graph),
                 command({own_folder() / "tosafuzz", "run", folder.path(), "--out", folder.path() / "ours"}),
                 {{"arm", command({arms_command(round.plan), "--test_desc", folder.path() / "desc.json"})}});
  round.add_comparison(name, seconds[1] / seconds[0], kBesideArmsCommand);
  return seconds[1] / seconds[0];
}

/// Ours works out the values and their error bounds, and holds Arm's outputs against those.
void judge_floats(Round& round, const std::string& name, Server& arm) {
  const Example example = float_mobilenet();
  const Bytes file = tosa::serialize(example.graph);
  const tosa::TensorType& type = example.graph.type(example.graph.outputs.front());
  const std::vector theirs{
      tosa::Tensor::from_storage(type, arm.prepare("run", {file, example.inputs.front().bytes()}).at(0))};
  // Through so many layers the bounds grow wide, so the values are compared as well.
  const std::vector<double> values = numbers_of(value_or_throw(oracle::run(example.graph, example.inputs)).front());
  if (!std::ranges::equal(values, numbers_of(theirs.front()),
                          [](double a, double b) { return std::fabs(a - b) < 1e-3; })) {
    fail(kWrongResult, "the outputs of Arm's model are far from the oracle's");
  }
  const Contender ours = in_this_process([&] {
    if (oracle::deviations(tosa::deserialize(file), example.inputs, theirs).front()) {
      fail(kWrongResult, "the outputs of Arm's model are outside the bounds");
    }
  });
  const auto seconds = round.race(name, macs_of(example.graph), ours, {{"arm", arm.contender()}});
  round.add_comparison(name, seconds[1] / seconds[0], fmt::format("{}, bounds included", kBesideArm), {.at_least = 10});
}

double run_prepared(Round& round, const std::string& name, const Model& model, ByteView original, Server& litert) {
  std::vector<ByteView> arguments = bytes_of(model.inputs);
  arguments.insert(arguments.begin(), original);
  expect_close(litert.prepare("xnnpack", arguments), model.expected);
  const oracle::Prepared prepared = value_or_throw(oracle::Prepared::make(model.graph));
  const auto ours = [&] { return value_or_throw(prepared.run(model.inputs)); };
  expect_outputs(ours(), model.expected);
  const auto seconds = round.race(name, macs_of(model.graph), in_this_process(ours), {{"xnnpack", litert.contender()}});
  round.add_comparison(name, seconds[0] / seconds[1], kBesideXnnpack, {.at_most = 1.4});
  return seconds[0] / seconds[1];
}

/// `ratio_for` is given a row's name and its model's, and gives nothing for a model that does not take part. A mean of
/// only some of the rows would mislead, so there is none if one was filtered out or skipped.
void for_all_models(Round& round, const std::string& group, const std::string& meaning, const Goal& goal,
                    const std::function<std::optional<double>(const std::string&, const std::string&)>& ratio_for) {
  const std::vector<std::string> models = model_names(round.plan);
  size_t seen = 0;
  int count = 0;
  double logarithms = 0;
  for (const std::string& model : models) {
    const std::string name = fmt::format("{}/{}", group, model);
    round.measure(name, [&] {
      if (const std::optional<double> ratio = ratio_for(name, model)) {
        logarithms += std::log(*ratio);
        ++count;
      }
      ++seen;
    });
  }
  if (seen < models.size() || count == 0) return;
  round.add_comparison(group, std::exp(logarithms / count), fmt::format("{} (geometric mean of {})", meaning, count),
                       goal);
}

}  // namespace

void compare_oracles(Round& round) {
  Server arm = Server::arm(round);
  for_all_models(round, "oracle/load_and_run", kBesideArm, {.at_least = 15},
                 [&](const std::string& name, const std::string& model) {
                   return load_and_run(round, name, read_model(round.plan, model), arm);
                 });
  for_all_models(round, "oracle/command", kBesideArmsCommand, {.at_least = 6},
                 [&](const std::string& name, const std::string& model) {
                   return run_as_command(round, name, read_model(round.plan, model));
                 });
  round.measure("oracle/floats", [&] { judge_floats(round, "oracle/floats", arm); });
  Server litert = Server::litert(round);
  for_all_models(round, "oracle/prepared", kBesideXnnpack, {.at_most = 1},
                 [&](const std::string& name, const std::string& model_name) -> std::optional<double> {
                   const Model model = read_model(round.plan, model_name);
                   const auto is_int8 = [](const tosa::Tensor& end) { return end.dtype() == tosa::DType::kInt8; };
                   if (!std::ranges::all_of(model.inputs, is_int8) || !std::ranges::all_of(model.expected, is_int8)) {
                     return std::nullopt;  // XNNPACK has no int16 kernels.
                   }
                   return run_prepared(round, name, model, read_original(round.plan, model_name), litert);
                 });
}

}  // namespace tosafuzz::bench
