// The commands that work on many cases: fuzz, gen and replay.

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "formats/file.h"
#include "fuzz/campaign.h"
#include "fuzz/replay.h"
#include "tosa/case.h"

namespace tosafuzz::cli {
namespace {

constexpr uint64_t kMaxCases = uint64_t{1} << 53;  // JSON readers count exactly up to here.
constexpr uint64_t kMaxJobs = 512;

/// A line on standard error that is written over and over, if that is a terminal.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (on_terminal_) static_cast<void>(std::fputs("\r\x1b[K", stderr));
  }

  template <class... Args>
  void update(fmt::format_string<Args...> format, Args&&... args) {
    if (!on_terminal_ || Clock::now() < next_) return;
    next_ = Clock::now() + std::chrono::milliseconds(200);
    fmt::print(stderr, "\r{}\x1b[K", fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  using Clock = std::chrono::steady_clock;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point next_;
};

constexpr int64_t kNever = -1;
std::atomic<int64_t> interrupted_at = kNever;  // In milliseconds.

/// The first Ctrl-C or SIGTERM asks for an orderly end. Another, a second or more later, ends the program at once.
/// One that comes sooner is the same request: timeout(1) signals its child and then the whole process group.
void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    const int64_t now = std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
    if (interrupted_at == kNever) interrupted_at = now;
    if (now - interrupted_at >= 1000) _exit(128 + signal);
  };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

void check_profile(const std::string& profile) {
  if (profile == "fp") unsupported("the floating-point profile");
  if (profile != "int") fail(ErrorKind::kBadInput, "--profile needs int or fp, not '{}'", profile);
}

int most_operators(const Arguments& arguments) {
  constexpr int kMost = generators::kMaxOperators;
  return arguments.max_operators ? static_cast<int>(parse_number("--max-operators", *arguments.max_operators, 1, kMost))
                                 : kMost;
}

generators::Support support_for(const std::vector<std::string>& names) {
  if (names.empty()) return {};
  std::vector<tosa::Op> ops;
  for (std::string name : names) {
    for (char& c : name) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    const std::optional<tosa::Op> op = tosa::op_named(name);
    if (!op) fail(ErrorKind::kBadInput, "--ops: '{}' is not a TOSA 1.0 operator", name);
    ops.push_back(*op);
  }
  return generators::only_operators(ops);
}

std::string outcome_line(const triage::Outcome& outcome) {
  if (outcome.kind == triage::Kind::kAgreed) return fmt::format("agreed after the {}", outcome.stage);
  return fmt::format("{}: {}{}", name_of(outcome.kind),
                     printable(outcome.detail.empty() ? outcome.reason : outcome.detail),
                     outcome.doubts.empty() ? "" : "; " + triage::describe(outcome.doubts));
}

}  // namespace

Report fuzz_command(const Arguments& arguments) {
  check_profile(arguments.profile);
  fuzz::Campaign campaign{.seed = parse_number("--seed", arguments.seed),
                          .most_operators = most_operators(arguments),
                          .jobs = arguments.jobs
                                      ? static_cast<int>(parse_number("--jobs", *arguments.jobs, 1, kMaxJobs))
                                      : targets::available_processors(),
                          .out = arguments.out.value_or("tosafuzz-out"),
                          .interrupted = [] { return interrupted_at != kNever; }};
  std::error_code no_proc;
  if (const auto program = std::filesystem::read_symlink("/proc/self/exe", no_proc); !no_proc) {
    campaign.program = program;
  }
  if (arguments.cases) campaign.cases = parse_number("--cases", *arguments.cases, 1, kMaxCases);
  if (arguments.time) campaign.time = parse_duration("--time", *arguments.time);
  for (const std::string& target : arguments.targets) campaign.targets.push_back(targets::make_target(target));
  if (campaign.targets.empty()) campaign.targets.push_back(targets::make_target("builtin"));

  ProgressLine progress;
  campaign.progress = [&](const fuzz::Summary& so_far) {
    progress.update("{:.0f} s, {} cases ({:.0f} a second), {} skipped, {} failed", so_far.seconds, so_far.cases,
                    static_cast<double>(so_far.cases) / so_far.seconds, so_far.cases - so_far.compared,
                    so_far.failures);
  };
  catch_interrupts();
  const fuzz::Summary summary = run_campaign(campaign);
  Report report{
      .text = to_text(summary) + fmt::format("summary: {}\n", printable((campaign.out / "summary.json").string())),
      .json = summary};
  if (const auto folder = campaign.out / "findings"; formats::is_folder(folder)) {
    const int64_t earlier = std::ssize(tosa::find_cases(folder)) - std::ssize(summary.findings);
    if (earlier > 0) {
      report.text +=
          fmt::format("{} also holds {} findings of earlier campaigns\n", printable(folder.string()), earlier);
    }
  }
  if (summary.compared == 0) report.status = ExitStatus::kBadInput;
  for (const triage::Finding& finding : summary.findings) {
    if (fails_run(arguments, finding.outcome.doubts)) report.status = ExitStatus::kFinding;
  }
  return report;
}

Report gen_command(const Arguments& arguments) {
  check_profile(arguments.profile);
  const uint64_t seed = parse_number("--seed", arguments.seed);
  const uint64_t cases = parse_number("--cases", arguments.cases.value_or(""), 1, kMaxCases);
  const generators::Support support = support_for(arguments.ops);
  const std::filesystem::path out = arguments.out.value_or("");

  ProgressLine progress;
  for (uint64_t number = 0; number < cases; ++number) {
    generators::SeededChoices choices(formats::derive_seed(seed, number));
    const generators::GeneratedCase made = generate(choices, support, most_operators(arguments));
    tosa::save_case(out / fmt::format("seed{}-case{:06}", seed, number), made.graph, made.inputs, made.expected);
    progress.update("{} of {} cases", number, cases);
  }
  return {.text = fmt::format("{} cases written to {}\n", cases, printable(out.string())),
          .json = {{"cases", cases}, {"seed", seed}, {"out", out.string()}}};
}

Report replay_command(const Arguments& arguments) {
  if (arguments.targets.size() > 1) fail(ErrorKind::kBadInput, "replay takes one --target");
  const targets::TargetPtr target =
      targets::make_target(arguments.targets.empty() ? "builtin" : arguments.targets.front());
  std::vector<std::filesystem::path> cases;
  for (const std::string& path : arguments.paths) {
    const std::vector<std::filesystem::path> found = tosa::find_cases(path);
    if (found.empty()) fail(ErrorKind::kBadInput, "{}: no case (a folder with a desc.json) is there", path);
    cases.insert(cases.end(), found.begin(), found.end());
  }

  Report report;
  nlohmann::json results = nlohmann::json::array();
  fuzz::Counts skipped;
  int64_t agreed = 0;
  int64_t failed = 0;
  int64_t unreadable = 0;
  bool fails = false;
  ProgressLine progress;
  for (const std::filesystem::path& path : cases) {
    progress.update("{} of {} cases, {} failed", results.size(), cases.size(), failed);
    const Result<triage::Outcome> outcome = fuzz::replay(path, *target);
    if (!outcome) {
      if (cases.size() == 1) throw Error(outcome.error());
      ++unreadable;
      report.text += fmt::format("unreadable: {}\n", describe(outcome.error()));
      results.push_back({{"case", path.string()}, {"outcome", "unreadable"}, {"detail", outcome.error().message()}});
      continue;
    }
    ++(outcome->failed() ? failed : outcome->kind == triage::Kind::kAgreed ? agreed : skipped[outcome->reason]);
    report.text += fmt::format("{}: {}\n", printable(path.string()), outcome_line(*outcome));
    results.push_back({{"case", path.string()},
                       {"outcome", name_of(outcome->kind)},
                       {"stage", outcome->stage},
                       {"reason", outcome->reason},
                       {"detail", outcome->detail}});
    if (outcome->failed()) {
      add_certainty(results.back(), *outcome);
      fails = fails || fails_run(arguments, outcome->doubts);
    }
  }

  const int64_t compared = agreed + failed;
  report.text += fmt::format("{} cases on {}: {} agreed, {} failed, {} skipped, {} unreadable\n", cases.size(),
                             target->name(), agreed, failed, std::ssize(cases) - compared - unreadable, unreadable);
  report.json = {{"target", target->name()}, {"cases", cases.size()},    {"compared", compared}, {"failed", failed},
                 {"skipped", skipped},       {"unreadable", unreadable}, {"results", results}};
  if (compared == 0 || unreadable > 0) {
    report.status = ExitStatus::kBadInput;
    report.complaint = unreadable > 0 ? fmt::format("{} cases could not be read", unreadable) : "nothing was compared";
  }
  if (fails) report.status = ExitStatus::kFinding;
  return report;
}

}  // namespace tosafuzz::cli
