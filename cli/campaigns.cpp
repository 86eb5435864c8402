// The commands that work on many cases: fuzz and gen.

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/model.h"
#include "cli/night.h"
#include "cli/pages.h"
#include "cli/progress.h"
#include "cli/scope.h"
#include "formats/earlier.h"
#include "formats/file.h"
#include "formats/limits.h"
#include "fuzz/campaign.h"
#include "fuzz/corpus.h"
#include "generators/invalid.h"
#include "generators/layers/generator.h"
#include "reports/dashboard.h"
#include "tosa/case.h"

namespace tosafuzz::cli {
namespace {

constexpr uint64_t kMaxCases = uint64_t{1} << 53;  // JSON readers count exactly up to here.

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

int most_operators(const Arguments& arguments) {
  constexpr int kMost = generators::kMaxOperators;
  return arguments.max_operators ? static_cast<int>(parse_number("--max-operators", *arguments.max_operators, 1, kMost))
                                 : kMost;
}

/// The format that --from names, or else TOSA, unless one of the targets reads only another format.
const frontends::SourceFormat& source_to_generate(const Arguments& arguments,
                                                  std::span<const targets::TargetPtr> targets = {}) {
  const frontends::SourceFormat* source = &frontends::source_format_named(arguments.from.value_or("tosa"));
  for (const targets::TargetPtr& own : targets) {
    const targets::TargetPtr earlier = own->baseline();
    const targets::TargetPtr target = earlier && own->info().reads(frontends::kTosa) ? earlier : own;
    if (target->info().reads(frontends::kTosa)) continue;
    if (arguments.from == "tosa") {
      fail(ErrorKind::kBadInput, "{} takes TFLite models alone, and not --from tosa", target->name());
    }
    source = target->info().sources.front();
  }
  if (source == &frontends::kTosa) return *source;
  if (arguments.invalid || !arguments.extensions.empty() || !arguments.ops.empty() ||
      arguments.profile.value_or("int") != "int") {
    fail(ErrorKind::kBadInput,
         "--from tflite makes valid quantised networks, and takes no --invalid, --extensions, --ops or --profile fp");
  }
  return *source;
}

std::vector<triage::TestCase> seed_models(const Arguments& arguments, const frontends::SourceFormat& source) {
  if (arguments.invalid && !arguments.models.empty()) fail(ErrorKind::kBadInput, "--invalid takes no --models");
  std::vector<triage::TestCase> models;
  for (const std::filesystem::path given : arguments.models) {
    const size_t before = models.size();
    for (const std::filesystem::path& path : models_under(given)) {
      Result<triage::TestCase> model = attempt([&] { return fuzz::load_seed_model(path, source); });
      if (!model && path == given) throw Error(model.error());
      model ? models.push_back(std::move(*model)) : tell("note: --models leaves out " + model.error().message());
    }
    if (models.size() == before) {
      fail(ErrorKind::kBadInput, "--models: {} holds no model that can be used", given.string());
    }
  }
  return models;
}

fuzz::Shard shard_of(const Arguments& arguments) {
  if (!arguments.shard) return {};
  const std::string_view text = *arguments.shard;
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) fail(ErrorKind::kBadInput, "--shard needs I/N, such as 2/4, not '{}'", text);
  const uint64_t count = parse_number("the N of --shard", text.substr(slash + 1), 1, results::kMostShards);
  return {parse_number("the I of --shard", text.substr(0, slash), 0, count), count};
}

/// --against names the compiler under test, and --target the one that it is held to.
void hold_to_baseline(const Arguments& arguments, fuzz::Campaign& campaign) {
  if (campaign.targets.size() > 1) {
    fail(ErrorKind::kBadInput, "--against takes one --target, which is the earlier compiler");
  }
  if (arguments.invalid) fail(ErrorKind::kBadInput, "--invalid takes no --against");
  const targets::TargetPtr earlier = campaign.targets.front();
  campaign.targets = {targets::make_target(arguments.against.value_or(""))->held_to(*earlier)};
  if (!campaign.targets.front()->baseline()) {
    fail(ErrorKind::kBadInput, "{} cannot take the options of {}", earlier->name(), campaign.targets.front()->name());
  }
}

void check_scope(const fuzz::Campaign& campaign) {
  for (const targets::TargetPtr& target : campaign.targets) {
    if (!in_scope(target->support(), campaign.generator.scope).forms.empty()) continue;
    fail(ErrorKind::kBadInput, "{} supports nothing in this --profile", target->name());
  }
}

std::string how_to_repeat_first(const results::Summary& summary, const std::string& program,
                                const std::filesystem::path& out) {
  if (summary.findings.empty()) return {};
  const triage::Finding& first = summary.findings.front();
  using triage::shell_word;
  const std::filesystem::path folder = std::filesystem::absolute(out / "findings" / first.name).lexically_normal();
  return fmt::format("each has a README.md. To repeat the first:\n  {}\n",
                     printable(fmt::format("{} replay {} --target {}", shell_word(program), shell_word(folder.string()),
                                           shell_word(first.target))));
}

/// Writes a generated case. A different one of the same name is set aside.
void save_generated(const triage::TestCase& made, const std::filesystem::path& out, const std::string& name,
                    formats::SetAside& earlier) {
  const auto save = [&](const std::filesystem::path& folder) {
    tosa::save_case(folder, made.graph, made.inputs, made.expected, made.source.original());
  };
  if (formats::path_exists(out / name)) {
    const formats::TemporaryFolder trial;
    save(trial.path());
    const auto is_there = [&](const std::filesystem::path& file) {
      return formats::have_same_bytes(trial.path() / file, out / name / file);
    };
    if (std::ranges::all_of(formats::files_below(trial.path()), is_there)) return;
    earlier.move(name);
  }
  save(out / name);
}

/// So that `--resume` needs no other option, from any working directory.
std::string settings_to_resume(fuzz::Settings settings, const fuzz::Campaign& campaign) {
  for (const char* key : {"out", "resume", "config", "json", "jobs", "target"}) settings.erase(key);
  for (const targets::TargetPtr& target : campaign.targets) {
    const targets::TargetPtr earlier = target->baseline();
    settings["target"].push_back((earlier ? earlier : target)->name());
    if (earlier) settings["against"] = {target->name()};
  }
  settings["seed"] = {std::to_string(campaign.generator.seed)};
  for (const char* key : {"known", "models", "store", "junit", "markdown"}) {
    if (!settings.contains(key)) continue;
    for (std::string& path : settings[key]) path = std::filesystem::absolute(path);
  }
  return fuzz::print_settings(settings);
}

void add_campaign(const fuzz::Campaign& campaign, results::Summary& summary) {
  try {
    tracker::Store store(campaign.store, tracker::Store::Access::kWrite);
    for (const targets::Build& build : campaign.builds) store.add_build(build);
    finish_night(store, summary, campaign.out);
  } catch (const Error& error) {
    fail(ErrorKind::kBadInput, "{}; the results are in {}, and once that is mended, --resume adds them to the store",
         error.message(), campaign.out.string());
  }
}

}  // namespace

Report fuzz_command(const Arguments& arguments) {
  fuzz::Campaign campaign{.generator = {parse_number("--seed", arguments.seed), most_operators(arguments), false,
                                        scope_of(arguments), arguments.invalid},
                          .shard = shard_of(arguments),
                          .jobs = jobs_of(arguments),
                          .out = arguments.out.value_or(std::string(kDefaultOut)),
                          .resume = arguments.resume,
                          .known = {arguments.known.begin(), arguments.known.end()},
                          .interrupted = [] { return interrupted_at != kNever; }};
  if (arguments.cases) campaign.cases = parse_number("--cases", *arguments.cases, 1, kMaxCases);
  if (arguments.time) campaign.time = parse_duration("--time", *arguments.time);
  for (const std::string& target : arguments.targets) campaign.targets.push_back(targets::make_target(target));
  if (campaign.targets.empty()) campaign.targets.push_back(targets::make_target("builtin"));
  if (arguments.against) hold_to_baseline(arguments, campaign);
  campaign.generator.source = &source_to_generate(arguments, campaign.targets);
  campaign.generator.uses_edges = arguments.feedback == "on";
  campaign.generator.models = seed_models(arguments, *campaign.generator.source);
  if (arguments.max_disk) campaign.most_disk = formats::parse_size("--max-disk", *arguments.max_disk);
  campaign.probable_fails = arguments.fail_on == "probable";
  bool is_out_of_room = false;
  campaign.out_of_room = [&] { is_out_of_room = true; };
  check_scope(campaign);
  prepare_night(arguments, campaign);
  campaign.settings = settings_to_resume(arguments.settings, campaign);

  ProgressLine progress;
  campaign.progress = [&](const results::Summary& so_far) {
    progress.update("{:.0f} s, {} cases ({:.0f} a second), {} skipped, {} failed", so_far.seconds, so_far.cases,
                    static_cast<double>(so_far.cases) / so_far.seconds, so_far.cases - so_far.compared,
                    so_far.failures());
  };
  catch_interrupts();
  results::Summary summary = run_campaign(campaign);
  const bool adds_to_store = arguments.store && !arguments.shard;
  if (adds_to_store) add_campaign(campaign, summary);
  Report report{.text = to_text(summary) + how_to_repeat_first(summary, arguments.program, campaign.out) +
                        fmt::format("summary: {}\n", printable((campaign.out / results::kSummaryFile).string())),
                .json = summary};
  const reports::CheckList checks = reports::checks_of(summary);
  const reports::FullRun run = reports::full_run(summary, campaign.out);
  write_dashboard(campaign.out, &run, {}, {}, records_of(arguments, summary, campaign.out));
  write_campaign_pages(arguments, checks, campaign.out);
  report.text +=
      fmt::format("dashboard: {}\n",
                  printable(((adds_to_store ? campaign.store : campaign.out) / reports::kDashboardFile).string()));
  if (const auto broken = std::ranges::find(checks.checks, reports::Check::Status::kBroken, &reports::Check::status);
      broken != checks.checks.end()) {
    report.status = ExitStatus::kBadInput;
    report.complaint = broken->verdict;
  }
  if (is_out_of_room) report.complaint = "the findings have reached --max-disk; raise it, and --resume carries on";
  if (std::ranges::count(checks.checks, reports::Check::Status::kFailed, &reports::Check::status) > 0) {
    report.status = ExitStatus::kFinding;
  }
  return report;
}

Report gen_command(const Arguments& arguments) {
  const uint64_t seed = parse_number("--seed", arguments.seed);
  const uint64_t cases = parse_number("--cases", arguments.cases.value_or(""), 1, kMaxCases);
  const generators::Support support = generators::support_named(arguments.ops, scope_of(arguments));
  const std::filesystem::path out = arguments.out.value_or("");

  formats::SetAside earlier(out);
  ProgressLine progress;
  for (uint64_t number = 0; number < cases; ++number) {
    generators::SeededChoices choices(formats::derive_seed(seed, number));
    triage::TestCase made;
    if (&source_to_generate(arguments) == &frontends::kTflite) {
      generators::GeneratedNetwork network = generate_network(choices, most_operators(arguments));
      made = triage::case_of(network.network, std::move(network.inputs), rounding_of(arguments));
    } else {
      made = {arguments.invalid ? generate_invalid(choices, support, seed * cases + number, most_operators(arguments))
                                : generate(choices, support, {most_operators(arguments)})};
    }
    save_generated(made, out, fmt::format("seed{}-case{:06}", seed, number), earlier);
    progress.update("{} of {} cases", number, cases);
  }
  return {.text = fmt::format("{} cases written to {}\n", cases, printable(out.string())),
          .json = {{"cases", cases}, {"seed", seed}, {"out", out.string()}}};
}

}  // namespace tosafuzz::cli
