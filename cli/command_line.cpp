#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include "cli/commands.h"
#include "cli/examples.h"
#include "cli/pages.h"
#include "formats/allocator.h"
#include "formats/earlier.h"
#include "formats/file.h"
#include "formats/limits.h"
#include "formats/paths.h"
#include "fuzz/campaign.h"

namespace tosafuzz::cli {
namespace {

using Command = Report (*)(const Arguments&);

constexpr const char* kModelHelp =
    "A case folder, its desc.json, a .tosa or .tflite file, a C array of one, or a graph as text";
constexpr const char* kTargetHelp =
    "builtin (the default), oracle, vela, refmodel, tflm, mlir, iree, vulkan, command or python, with any "
    ":key=value,... such "
    "as "
    "vela:npu=ethos-u85-256";

fuzz::Settings settings_of(const CLI::App& command) {
  fuzz::Settings settings;
  for (const CLI::Option* option : command.get_options()) {
    if (!option->empty()) settings[option->get_single_name()] = option->results();
  }
  return settings;
}

void fill_in(CLI::App& command, const fuzz::Settings& settings) {
  if (settings.contains("cases") && settings.contains("time")) {
    fail(ErrorKind::kBadInput, "give cases or time, not both");
  }
  const bool has_length = command.get_name() == "fuzz" && command.count("--cases") + command.count("--time") > 0;
  for (const auto& [name, values] : settings) {
    CLI::Option* option = command.get_option_no_throw("--" + name);
    if (option == nullptr || name == "config" || name == "help") {
      fail(ErrorKind::kBadInput, "'{}' is not a setting; the keys are the options of 'tosafuzz {} --help'", name,
           command.get_name());
    }
    if (!option->empty() || values.empty() || (has_length && (name == "cases" || name == "time"))) continue;
    try {
      option->add_result(values)->run_callback();
    } catch (const CLI::Error& error) {
      fail(ErrorKind::kBadInput, "{}", error.what());
    }
  }
}

class CommandLine {
 public:
  /// Describing all commands takes longer than many a run, so only the one that `first_word` names is, if it names one.
  explicit CommandLine(std::string first_word) : only_(std::move(first_word)) {
    app_.set_version_flag("--version", "tosafuzz " TOSAFUZZ_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(
        "Exit status: 0 all well; 1 a finding, mismatch or hazard; 2 wrong usage, unreadable input or nothing\n"
        "compared; 3 invalid graph; 4 unpredictable result; 5 legal but unsupported here.");
    if (!only_.empty()) add_commands();
    if (!app_.get_subcommands({}).empty()) return;
    only_.clear();
    add_commands();
  }

  Report run(const std::string& program, const std::vector<std::string>& words) {
    arguments_.program = program;
    formats::current_limits();  // A mistake in the environment is reported now, and not as that of some file.
    try {
      parse(words);
    } catch (const CLI::Success& request) {
      arguments_.json = false;
      std::ostringstream help;
      app_.exit(request, help);
      return {.text = help.str()};
    } catch (const CLI::ParseError& error) {
      arguments_.json = std::ranges::count(words, "--json") > 0;
      fail(ErrorKind::kBadInput, "{} (see --help)", error.what());
    }
    if (chosen_ == nullptr) fail(ErrorKind::kBadInput, "a command is needed (see --help)");
    if (arguments_.config) fill_in_from(*arguments_.config);
    if (chosen_ == fuzz_command) {
      const auto stored = fuzz::settings_file_in(arguments_.out.value_or(std::string(kDefaultOut)));
      if (arguments_.resume && formats::path_exists(stored)) fill_in_from(stored);
      arguments_.settings = settings_of(*app_.get_subcommand("fuzz"));
    }
    check_pages(arguments_);
    const std::filesystem::path out = arguments_.out.value_or(std::string(kDefaultOut));
    const size_t earlier = formats::earlier_folders_in(out).size();
    Report report = chosen_(arguments_);
    if (const auto now = formats::earlier_folders_in(out); now.size() > earlier) {
      tell(fmt::format("note: what was in the way has been moved to {}", now.front().string()));
    }
    return report;
  }

  bool wants_json() const { return arguments_.json; }

 private:
  bool is_wanted(std::string_view command) const { return only_.empty() || only_ == command; }

  void add_commands() {
    add_campaign_commands();
    add_fault_commands();
    add_model_commands();
    add_profile_command();
    add_bench_command();
    add_instrument_command();
    if (is_wanted("doctor")) add("doctor", "Say which peers were found, and how to get the others", doctor_command);
  }

  void parse(const std::vector<std::string>& words) {
    app_.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  }

  /// Sets the options of the chosen command that are not set yet.
  void fill_in_from(const std::filesystem::path& file) {
    const Bytes text = formats::read_file(file);
    with_context(file.string(), [&] { fill_in(*app_.get_subcommands().front(), fuzz::parse_settings(as_text(text))); });
  }

  CLI::App& add(const std::string& name, const std::string& help, Command command) {
    CLI::App& sub = *app_.add_subcommand(name, help);
    sub.add_flag("--json", arguments_.json, "Print the result as JSON");
    const auto set_limits = [](const std::vector<std::string>& lists) {
      for (const std::string& list : lists) with_context("--limit", [&] { formats::set_limits(list); });
    };
    sub.add_option_function<std::vector<std::string>>("--limit", set_limits, "Change a limit, such as memory=16G")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    sub.footer(examples_of(name));
    sub.callback([this, command] { chosen_ = command; });
    return sub;
  }

  template <class T>
  static CLI::Option& option(CLI::App& sub, const std::string& name, T& value, const std::string& type,
                             const std::string& help) {
    // One value each time, so that a repeatable option does not swallow what follows it.
    CLI::Option& added = *sub.add_option(name, value, help)->type_name(type)->allow_extra_args(false);
    if (type == "FILE" || type == "DIR" || type == "DB" || type == "PROGRAM") added.transform(formats::expand_home);
    return added;
  }

  void add_scope_options(CLI::App& sub) {
    option(sub, "--seed", arguments_.seed, "S", "Decides every case (default 0, or one that --store has not used)");
    option(sub, "--profile", arguments_.profile, "P", "The TOSA profile: int (the default) or fp");
    option(sub, "--extensions", arguments_.extensions, "A,B", "In place of the profile's usual ones; or all, or none")
        .delimiter(',');
  }

  void add_layout(CLI::App& sub) {
    option(sub, "--layout", arguments_.layout, "NAME", "The layout of a .tosa file whose bytes do not decide it");
  }

  void add_rounding(CLI::App& sub, const std::string& help =
                                       "Whose arithmetic a .tflite model has: vela (the default), litert or tflm") {
    option(sub, "--rounding", arguments_.rounding, "R", help).check(CLI::IsMember({"vela", "litert", "tflm"}));
  }

  CLI::App& add_on_model(const std::string& name, const std::string& help, Command command) {
    CLI::App& sub = add(name, help, command);
    sub.add_option("MODEL", arguments_.path, kModelHelp)->required();
    add_layout(sub);
    add_rounding(sub);
    return sub;
  }

  void add_generator_options(CLI::App& sub) {
    add_scope_options(sub);
    option(sub, "--from", arguments_.from, "FORMAT",
           "tosa (the default, where the targets take it), or tflite for networks of layers")
        .check(CLI::IsMember({"tosa", "tflite"}));
    sub.add_flag("--invalid", arguments_.invalid, "Negative tests: each graph breaks one rule");
    option(sub, "--max-operators", arguments_.max_operators, "N",
           "The most operators in a graph, 1 to 50 (the default)");
  }

  void add_fail_on(CLI::App& sub) {
    option(sub, "--fail-on", arguments_.fail_on, "LEVEL",
           "The least certainty that makes the exit status 1 (default probable)")
        .check(CLI::IsMember({"certain", "probable"}));
  }

  void add_pages(CLI::App& sub) {
    option(sub, "--junit", arguments_.junit, "FILE", "Write the results as JUnit XML");
    option(sub, "--markdown", arguments_.markdown, "FILE", "Write a short summary for a CI job's page");
  }

  void add_jobs(CLI::App& sub) {
    option(sub, "--jobs", arguments_.jobs, "J", "Worker processes (default: one for each processor)");
  }

  CLI::Option& add_input_options(CLI::App& sub,
                                 const std::string& out = "Where to write output0.npy, output1.npy, ...") {
    option(sub, "--input", arguments_.inputs, "FILE",
           "A .npy, .npz, .json or raw file, a stack or a folder; once for each input, in order");
    option(sub, "--seed", arguments_.seed, "S", "Decides the inputs that are not given (default 0)");
    return option(sub, "--out", arguments_.out, "DIR", out);
  }

  CLI::Option& add_data_set_options(CLI::App& sub) {
    option(sub, "--labels", arguments_.truth, "FILE", "The class of each sample, for the accuracy of the first output");
    return *sub.add_flag("--reset", arguments_.reset, "Start each invocation from the initial state");
  }

  CLI::Option& add_compiled(CLI::App& sub, const std::string& help) {
    CLI::Option& compiled = option(sub, "--compiled", arguments_.compiled, "FILE", help);
    option(sub, "--delegate", arguments_.delegate, "K", "The delegate of a .pte file that MODEL is, from 0")
        .needs(&compiled);
    return compiled;
  }

  CLI::Option& add_store(CLI::App& sub, const std::string& help) {
    return option(sub, "--store", arguments_.store, "DIR", help);
  }

  void add_config(CLI::App& sub) {
    option(sub, "--config", arguments_.config, "FILE", "A JSON object of these options; the command line overrides it");
  }

  void add_max_growth(CLI::App& sub) {
    option(sub, "--max-growth", arguments_.max_growth, "PERCENT",
           "How much a build's cycles or sizes may grow (default 5)");
  }

  void add_labels(CLI::App& sub) {
    option(sub, "--label", arguments_.labels, "TEXT",
           "Names a target's build, such as by its commit; once for each --target");
  }

  void add_fault_commands() {
    if (is_wanted("faults")) {
      CLI::App& faults =
          add("faults", "List, show, mark, merge, split, export or import a store's faults", faults_command);
      faults
          .add_option("ACTION", arguments_.action,
                      "list (the default), show ID, mark ID, rename ID NAME, merge ID ID..., "
                      "split ID VARIANT..., export ID, or import PATH...")
          ->check(
              CLI::IsMember({"list", "show", "mark", "rename", "merge", "split", "export", "import"}).description(""));
      faults.add_option("WHAT", arguments_.paths, "What the action needs. A fault's name serves as its ID");
      add_store(faults, "The store");
      option(faults, "--status", arguments_.status, "S",
             "For mark: open, ticketed or wontfix. For list: only those, or the fixed");
      option(faults, "--ticket", arguments_.ticket, "URL", "For mark: where the fault is tracked");
      option(faults, "--note", arguments_.note, "TEXT", "For mark: a remark");
      option(faults, "-o,--output", arguments_.out, "FILE", "For export: the archive (default NAME.zip)");
    }

    if (is_wanted("bisect")) {
      CLI::App& bisect = add("bisect", "Find the build that brought a fault, or that fixed it", bisect_command);
      bisect.add_option("CASE", arguments_.path, "A finding or any other case; with --store, a fault's id")->required();
      option(bisect, "--target", arguments_.targets, "T",
             "A build, such as vela:path=old/bin/vela; once for each, the oldest first")
          .required();
      add_labels(bisect);
      add_store(bisect, "The store that has the fault");
    }
  }

  void add_campaign_commands() {
    if (is_wanted("fuzz")) {
      CLI::App& fuzz = add("fuzz", "Send random graphs through targets and compare with the oracle", fuzz_command);
      option(fuzz, "--target", arguments_.targets, "T",
             std::string(kTargetHelp) + "; with several, cases go to them in turn");
      option(fuzz, "--against", arguments_.against, "NEW",
             "Find what breaks, leaves the NPU or gets slower from --target to this one");
      CLI::Option& cases = option(fuzz, "--cases", arguments_.cases, "N", "Stop after this many cases");
      option(fuzz, "--time", arguments_.time, "TIME", "Stop after this long, such as 10m (default 30s)")
          .excludes(&cases);
      add_jobs(fuzz);
      option(fuzz, "--out", arguments_.out, "DIR", "For index.html, summary.json and findings/ (default tosafuzz-out)");
      option(fuzz, "--known", arguments_.known, "DIR",
             "Earlier findings: count them, steer round them, do not fail on them");
      add_store(fuzz, "Remember faults there; fail only on one that is new, back or worse");
      add_labels(fuzz);
      add_generator_options(fuzz);
      option(fuzz, "--models", arguments_.models, "PATH",
             "A model, or a folder of them; some cases are edited windows of these");
      option(fuzz, "--feedback", arguments_.feedback, "on|off",
             "Keep and mutate the cases that reach new edges of an instrumented build")
          .check(CLI::IsMember({"on", "off"}).description(""));
      add_fail_on(fuzz);
      option(fuzz, "--shard", arguments_.shard, "I/N", "Run one of N shares of the cases; count them from 0 or from 1");
      add_config(fuzz);
      option(fuzz, "--max-disk", arguments_.max_disk, "SIZE", "Stop once the findings take this much (default 2G)");
      fuzz.add_flag("--resume", arguments_.resume, "Carry on with the campaign in --out, if there is one");
      add_pages(fuzz);
    }

    if (is_wanted("gen")) {
      CLI::App& gen = add("gen", "Write random cases with their expected outputs", gen_command);
      option(gen, "--cases", arguments_.cases, "N", "How many").required();
      option(gen, "--out", arguments_.out, "DIR", "Each case is a folder in here").required();
      option(gen, "--ops", arguments_.ops, "A,B", "Use only these operators").delimiter(',');
      add_generator_options(gen);
      add_rounding(gen);
    }

    if (is_wanted("replay")) {
      CLI::App& replay = add("replay", "Run every case under the paths on a target", replay_command);
      replay.add_option("PATH", arguments_.paths, "Cases, or folders that hold some; optional with --store");
      option(replay, "--target", arguments_.targets, "T", kTargetHelp);
      CLI::Option& against = option(replay, "--against", arguments_.against, "T2",
                                    "List what changes from --target to this one, such as a newer release");
      add_max_growth(replay);
      add_store(replay, "Run the store's cases, and fail only on what it does not expect").excludes(&against);
      option(replay, "--label", arguments_.labels, "TEXT", "Names the target's build in the results of --store");
      add_layout(replay);
      add_rounding(replay);
      add_fail_on(replay);
      add_jobs(replay);
      add_pages(replay);
    }

    if (is_wanted("report")) {
      CLI::App& report = add("report", "Merge results, and draw the dashboard", report_command);
      report.add_option("DIR", arguments_.paths, "Results of fuzz or bench, or folders that hold some")->required();
      option(report, "--out", arguments_.out, "DIR",
             "For index.html, the merged summary.json and findings/; optional with --store");
      add_store(report, "Add the results to this store, as one night");
      option(report, "--history", arguments_.history, "DB",
             "An SQLite file that keeps every run for the dashboard; --store takes it in");
      option(report, "--fail-on", arguments_.merged_fail_on, "LEVEL",
             "certain or probable (default: as the campaigns were run)")
          .check(CLI::IsMember({"certain", "probable"}));
      add_pages(report);
    }

    if (is_wanted("conform")) {
      CLI::App& conform = add("conform", "Try every operator and type row of a profile on targets", conform_command);
      option(conform, "--target", arguments_.targets, "T",
             std::string(kTargetHelp) + "; several are shown side by side");
      option(conform, "--cases", arguments_.cases, "N", "For each row (default 8)");
      option(conform, "--ops", arguments_.ops, "A,B", "Only these operators").delimiter(',');
      add_jobs(conform);
      option(conform, "--out", arguments_.out, "DIR", "For index.html, and a failing case of each row");
      add_scope_options(conform);
    }
  }

  void add_model_commands() {
    if (is_wanted("run")) {
      CLI::App& run = add_on_model("run", "Run a graph on the oracle and print the verdict", run_command);
      add_input_options(run);
      add_data_set_options(run);
      option(run, "--jobs", arguments_.jobs, "J", "Threads for large int8 convolutions (default 1)");
      option(run, "--level", arguments_.level, "L", "The TOSA level: 8k (the default) or none")
          .transform(CLI::IsMember({"8k", "none"}, CLI::ignore_case));
    }

    if (is_wanted("convert")) {
      CLI::App& convert =
          add_on_model("convert", "Write a graph in another version of the file format", convert_command);
      option(convert, "-o,--output", arguments_.out, "FILE", "The file to write").required();
      option(convert, "--to", arguments_.to, "VERSION",
             "1.0 (the default), 1.1, 0.90, 0.80, text (the default for .txt) or mlir (for .mlir)");
    }

    if (is_wanted("check")) {
      CLI::App& check =
          add_on_model("check", "Run one graph on a target, and say where it differs from the oracle", check_command);
      CLI::Option& target = option(check, "--target", arguments_.targets, "T", kTargetHelp);
      add_compiled(check, "Simulate this build of MODEL instead: .tflite, .npz, .pte or a C array").excludes(&target);
      option(check, "--npu", arguments_.npu, "NAME", "The device's NPU; a build for another one fails");
      CLI::Option& out =
          add_input_options(check, "For the target's outputK.npy, the oracle's oracleK.npy, and compiled.tflite");
      CLI::Option& reset = add_data_set_options(check);
      option(check, "--dump", arguments_.dumps, "[NAME=]PATH", "Tensors from your own board or desktop, to compare too")
          .excludes(&reset);
      check.add_flag("--tensors", arguments_.tensors, "Write every inner tensor into --out")->needs(&out);
      check.add_flag("--require-npu", arguments_.require_npu, "Fail if an operator is left on the CPU");
      add_fail_on(check);
    }

    if (is_wanted("reduce")) {
      CLI::App& reduce = add_on_model(
          "reduce", "Find the smallest case that fails in the same way, and write a bug report", reduce_command);
      option(reduce, "--target", arguments_.targets, "T",
             std::string(kTargetHelp) + "; with several releases, the first bad one is named");
      add_compiled(reduce, "A build of MODEL that fails. Its compiler is --target, or else Vela");
      add_input_options(reduce, "The folder of the finding").required();
      reduce.add_flag("--synthetic", arguments_.synthetic,
                      "Replace all weights, inputs and names, so that a private model can be shared");
      add_fail_on(reduce);
    }

    if (is_wanted("compile")) {
      CLI::App& compile =
          add_on_model("compile", "Optimise a graph and compile it for an Ethos-U55 or U65", compile_command);
      option(compile, "--npu", arguments_.npu, "NAME", "Such as ethos-u65-512 (default ethos-u55-128)");
      option(compile, "-o,--output", arguments_.out, "FILE", "The .tflite file to write").required();
    }

    if (is_wanted("sim")) {
      CLI::App& sim = add("sim", "Run an Ethos-U command stream on the simulator", sim_command);
      sim.add_option("STREAM", arguments_.path,
                     "A compiled .tflite, .npz or .pte file, a driver payload, or a C array of one")
          ->required();
      add_input_options(sim);
      add_data_set_options(sim);
      option(sim, "--npu", arguments_.npu, "NAME", "The NPU, for a payload that does not name it");
      option(sim, "--region", arguments_.regions, "K=FILE", "A payload's region K; --out gets it back as regionK.bin");
      add_fail_on(sim);
      add_rounding(sim, "Whose arithmetic the operators on the CPU have: tflm (the default), litert or vela");
      sim.add_flag("--witnesses", arguments_.witnesses,
                   "List what the outputs depend on, and who has shown it to be right");
      sim.add_flag("--trace", arguments_.trace, "Print each operation with its operands");
    }

    if (is_wanted("show")) {
      CLI::App& show = add("show", "Print a graph as text, or disassemble a stream", show_command);
      show.add_option("FILE", arguments_.path, "A model as run takes it, or a stream as sim does")->required();
      option(show, "--npu", arguments_.npu, "NAME", "The NPU, for a payload that does not name it");
      add_layout(show);
      add_rounding(show);
      show.add_flag("--brief", arguments_.brief, "Cut long constants short; leave out register writes");
    }
  }

  void add_profile_command() {
    if (is_wanted("profile")) {
      CLI::App& profile =
          add("profile", "Estimate the cycles and memory of builds for an Ethos-U, layer by layer", profile_command);
      profile
          .add_option("STREAM|MODEL", arguments_.paths,
                      "A stream as sim takes it, or a model to compile with each --target")
          ->required();
      option(profile, "--target", arguments_.targets, "T",
             "builtin (the default), vela, command or python, with any :key=value,...; once for each build");
      option(profile, "--system", arguments_.system, "S",
             "corstone-300, corstone-310, corstone-320 or a JSON file (default: the NPU's own, 300 or 320)");
      const auto& modes = npu_sim::timing::kMemoryModeNames;
      option(profile, "--memory", arguments_.memory, "MODE",
             "Where the build's regions lie, if neither the stream nor the target says so")
          .transform(CLI::IsMember(std::vector<std::string>(modes.begin(), modes.end()), CLI::ignore_case));
      add_input_options(profile, "For the page profile.html, and trace.json for Perfetto");
      option(profile, "--npu", arguments_.npu, "NAME", "The NPU, for a payload or a target that does not name it");
      option(profile, "--region", arguments_.regions, "K=FILE", "A payload's region K");
      add_layout(profile);
    }
  }

  void add_instrument_command() {
    if (is_wanted("instrument")) {
      CLI::App& instrument =
          add("instrument", "Build Vela with assertions, sanitizers and edge counters", instrument_command);
      instrument.add_option("RELEASE|SOURCE_DIR", arguments_.path, "Such as 5.2.0, or a folder with Vela's source")
          ->required();
      option(instrument, "--out", arguments_.out, "DIR", "For the build; its program is DIR/bin/vela").required();
      option(instrument, "--jobs", arguments_.jobs, "J", "Compilers at once (default: one for each processor)");
      instrument.add_flag("--no-sanitizers", arguments_.no_sanitizers, "A build that is quicker to make and to run");
    }
  }

  void add_bench_command() {
    if (is_wanted("bench")) {
      CLI::App& bench =
          add("bench", "Time tosafuzz's parts beside their peers, or track what a compiler makes of your models",
              bench_command);
      option(bench, "--out", arguments_.out, "DIR", "For bench.json (default tosafuzz-out)");
      option(bench, "--filter", arguments_.filter, "R", "Only what has this regular expression in its name");
      option(bench, "--rounds", arguments_.rounds, "N",
             "How often to measure everything (default 15; 5 with --models; 1 if quick)");
      bench.add_flag("--quick", arguments_.quick, "Short campaigns and few turns, to see that everything works");
      option(bench, "--baseline", arguments_.baseline, "FILE",
             "An earlier bench.json; a regression makes the status 1");
      option(bench, "--stored", arguments_.stored, "FILE", "Measure nothing, and take this bench.json as the run");
      add_max_growth(bench);
      option(bench, "--models", arguments_.models, "PATH",
             "A model, or a folder of them; measure only their builds by each --target");
      option(bench, "--target", arguments_.targets, "T",
             "A compiler with its NPU and options, such as vela:npu=ethos-u85-256");
      option(bench, "--label", arguments_.labels, "TEXT",
             "Names the compiler's build, such as by its commit; once, or once for each --target");
      add_store(bench, "Add the run to this store's dashboard");
      add_config(bench);
      option(bench, "--data", arguments_.data, "DIR", "Holds cases in models/, and their originals in tflite/");
      option(bench, "--python", arguments_.python, "PROGRAM", "A Python that has ai-edge-litert");
      option(bench, "--vela", arguments_.velas, "PROGRAM", "A release of Vela; the first is fuzzed and simulated");
    }
  }

  std::string only_;
  CLI::App app_{"Conformance and fuzz testing for TOSA compilers", "tosafuzz"};
  Arguments arguments_;
  Command chosen_ = nullptr;
};

}  // namespace

Answer execute(const std::string& program, const std::vector<std::string>& words) {
  formats::keep_freed_memory();
  CommandLine command_line(words.empty() ? "" : words.front());
  Report report;
  try {
    report = command_line.run(program, words);
  } catch (const Error& error) {
    report = report_of(error);
  } catch (const std::bad_alloc&) {
    report = report_of(Error(ErrorKind::kBadInput, "out of memory"));
  }
  return {std::move(report), command_line.wants_json()};
}

}  // namespace tosafuzz::cli
