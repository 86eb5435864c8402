// `tosafuzz run` beside Arm's reference model on real networks, and the cost of one fuzzing case.

#include <benchmark/benchmark.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "formats/file.h"
#include "fuzz/campaign.h"
#include "kernels/lanes.h"
#include "tosa/case.h"

namespace tosafuzz::bench {
namespace {

namespace fs = std::filesystem;

fs::path from_environment(const char* name, const fs::path& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

/// Arm's program itself, where testing/peers/install puts it. The one on the PATH is a wrapper that adds 80 ms.
fs::path installed_reference_model() {
  std::error_code absent;
  for (const fs::directory_entry& python :
       fs::directory_iterator(fs::path(TOSAFUZZ_SOURCE_DIR) / ".venv/lib", absent)) {
    fs::path program = python.path() / "site-packages/tosa_tools/bin/tosa_reference_model";
    if (formats::path_exists(program)) return program;
  }
  return {};
}

/// Runs a program on one thread and returns its user and system time, in seconds. Throws unless it exits with 0.
double cpu_seconds(std::vector<std::string> command) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  std::string one_thread = "OMP_NUM_THREADS=1";
  const std::array<char*, 2> environment{one_thread.data(), nullptr};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t pid = 0;
  const int error = posix_spawn(&pid, arguments[0], &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  rusage usage{};
  if (error != 0 || wait4(pid, &status, 0, &usage) != pid || status != 0) {
    fail(ErrorKind::kBadInput, "{} failed", command[0]);
  }
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
  };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

/// The two programs take turns, so that a change in the machine's speed reaches both. Each loads the case, runs it and
/// writes its outputs; ours also compares them with the expected ones.
void run_beside_arm(benchmark::State& state, const fs::path& model, const fs::path& reference, const fs::path& out) {
  std::vector<double> ours;
  std::vector<double> arms;
  for ([[maybe_unused]] auto iteration : state) {
    ours.push_back(cpu_seconds({TOSAFUZZ_PROGRAM, "run", model, "--out", out}));
    arms.push_back(cpu_seconds({reference, "--test_desc", model / "desc.json", "--output_dir", out}));
    state.SetIterationTime(ours.back());
  }
  const auto median = [](std::vector<double>& times) {
    std::ranges::sort(times);
    return times[times.size() / 2];
  };
  state.counters["ours_ms"] = 1e3 * median(ours);
  state.counters["arm_ms"] = 1e3 * median(arms);
  state.counters["times_as_fast"] = median(arms) / median(ours);
}

/// Generating a case of the default mix, and all that the built-in target does with it, in this process.
void builtin_case(benchmark::State& state) {
  const targets::TargetPtr target = targets::make_target("builtin");
  uint64_t number = 0;
  for ([[maybe_unused]] auto iteration : state) {
    fuzz::Trial trial = fuzz::make_trial(*target, {}, number++);
    if (triage::judge_widely(*trial.target, trial.test, trial.more_inputs).failed()) {
      fail(ErrorKind::kInternal, "a case failed");
    }
  }
  state.SetItemsProcessed(state.iterations());
}

void register_models(const fs::path& out) {
  const fs::path models =
      from_environment("TOSAFUZZ_DATA", fs::path(TOSAFUZZ_SOURCE_DIR) / "../shared/data") / "models";
  const fs::path reference = from_environment("TOSAFUZZ_REFERENCE_MODEL", installed_reference_model());
  if (!formats::is_folder(models) || reference.empty()) {
    const std::string lacking = reference.empty() ? "Arm's model (testing/peers/install)" : models.string();
    if (from_environment("TOSAFUZZ_REQUIRE_DATA", {}) == "1") fail(ErrorKind::kBadInput, "{} is missing", lacking);
    fmt::print(stderr, "Skipping the comparison with Arm's model: {} is missing\n", lacking);
    return;
  }
  for (const fs::path& model : tosa::find_cases(models)) {
    benchmark::RegisterBenchmark(("run/" + model.filename().string()).c_str(), run_beside_arm, model, reference, out)
        ->Iterations(11)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
}

}  // namespace
}  // namespace tosafuzz::bench

int main(int argc, char** argv) {
  using namespace tosafuzz;  // NOLINT(google-build-using-namespace)
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  try {
    std::string out = std::filesystem::temp_directory_path() / "tosafuzz-bench-XXXXXX";
    if (mkdtemp(out.data()) == nullptr) fail(ErrorKind::kBadInput, "cannot make {}", out);
    const Result<void> ran = attempt([&] {
      benchmark::AddCustomContext("instruction_set", kernels::instruction_set());
      bench::register_models(out);
      benchmark::RegisterBenchmark("builtin_case", bench::builtin_case)->Unit(benchmark::kMicrosecond);
      benchmark::RunSpecifiedBenchmarks();
    });
    std::filesystem::remove_all(out);
    value_or_throw(ran);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "tosafuzz_bench: %s\n", error.what()));
    return 2;
  }
  return 0;
}
