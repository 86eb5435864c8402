#include "targets/trials.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "tosa/mlir/text.h"

namespace tosafuzz::targets {
namespace {

/// About one guess in three is wrong, and the graphs after a wrong guess are compiled in vain.
constexpr int64_t kMostGraphs = 5;
constexpr int64_t kMostOperators = 12;

/// The fork's notes of the trials that it has guessed at.
struct Guesses {
  int pipe = -1;
  std::string target;
  std::vector<std::string> modules;
  int64_t operators = 0;

  [[noreturn]] void send() const {
    for (const std::string& module : modules) std::ignore = write(pipe, module.c_str(), module.size() + 1);
    _exit(0);
  }

  void add(const Target& own, const Job& job, const std::string& module) {
    if (own.name() != target || !own.backend().wants_batch(job) || std::ranges::count(modules, module) > 0) return;
    operators += std::ssize(job.graph.nodes);
    if (operators > kMostOperators) send();
    modules.push_back(module);
    if (std::ssize(modules) == kMostGraphs) send();
  }
};

bool may_batch = false;
std::optional<Guesses> guesses;  // It is set only in the fork.

/// Returns the modules that the fork has come to. In the fork, it sets `guesses` instead.
std::vector<std::string> look_ahead(const Target& target) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  const pid_t child = fork();
  if (child == 0) {
    guesses = {ends[1], target.name()};
    return {};
  }
  close(ends[1]);
  std::string sent;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(read(ends[0], buffer.data(), buffer.size()))) > 0;) {
    sent.append(buffer.data(), size);
  }
  close(ends[0]);
  if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  std::vector<std::string> modules;
  for (const auto module : std::views::split(sent, '\0')) {
    if (!module.empty()) modules.emplace_back(module.begin(), module.end());
  }
  return modules;
}

}  // namespace

Result<Execution> run_trial(const Target& target, const Job& job) {
  constexpr size_t kMostBytes = 32 << 20;
  static std::map<std::string, Result<Execution>> seen;
  static size_t bytes = 0;
  const auto run = [&] { return attempt([&] { return target.backend().run(job); }); };
  const Result<std::string> text = attempt([&] { return tosa::print_mlir(job.graph); });
  if (!text) return run();
  std::string key = *text + target.name() + job.last_stage;
  for (const tosa::Tensor& input : job.inputs) key += as_text(input.bytes());
  if (const auto found = seen.find(key); found != seen.end()) return found->second;

  if (may_batch && !guesses && 2 * std::ssize(job.graph.nodes) <= kMostOperators && target.backend().wants_batch(job)) {
    const std::vector<std::string> modules = look_ahead(target);
    if (modules.size() > 1) std::ignore = attempt([&] { target.backend().compile_batch(job, modules); });
  }
  if (guesses) {
    guesses->add(target, job, *text);
    return Execution{.is_partial = true};
  }

  Result<Execution> result = run();
  if (result) result->instance = nullptr;  // A cached instance would keep its process running.
  bytes += key.size();
  for (const tosa::ValueId id : job.graph.outputs) bytes += job.graph.type(id).storage_bytes();
  if (bytes > kMostBytes) {
    seen.clear();
    bytes = 0;
  } else {
    seen.emplace(std::move(key), result);
  }
  return result;
}

void with_batched_trials(const std::function<void()>& search) {
  may_batch = true;
  const Result<void> done = attempt(search);
  may_batch = false;
  if (guesses) guesses->send();
  value_or_throw(done);
}

}  // namespace tosafuzz::targets
