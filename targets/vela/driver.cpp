#include "targets/vela/driver.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <charconv>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "formats/file.h"
#include "formats/json.h"
#include "targets/external_tool.h"
#include "targets/vela/flags.h"
#include "targets/vela/messages.h"
#include "targets/workers.h"
#include "vela_forker.h"
#include "vela_probe.h"
#include "vela_server.h"

namespace tosafuzz::targets::vela {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

/// The server is restarted after this many calls, since it grows by about 22 KB a call.
constexpr int64_t kCallsPerServer = 2000;
constexpr std::chrono::seconds kProbeTimeout{50};

/// Returns the Python in the script's #! line, or else the python3 beside it, as pip writes another #! for long paths.
std::optional<fs::path> interpreter_of(const fs::path& script) {
  std::string line(4096, '\0');
  std::ifstream(script).getline(line.data(), std::ssize(line));
  line.resize(line.find('\0'));
  if (line.starts_with("#!/") && !formats::path_exists(line.substr(2, line.find_first_of(" \t") - 2))) {
    fail(ErrorKind::kBadInput, "{} cannot start, as its interpreter is gone: {}", script.string(), line.substr(2));
  }
  if (line.starts_with("#!/") && fs::path(line).filename().string().starts_with("python")) {
    if (std::optional<fs::path> named = find_program(line.substr(2))) return named;
  }
  std::error_code error;
  return find_program(fs::canonical(script, error).replace_filename("python3"));
}

/// Returns the command line to probe. It omits the options that call_for() patches into the probed call.
std::vector<std::string> probed_command_line(Settings settings) {
  settings.optimise = settings.core = {};
  settings.arena.reset();
  settings.layout.clear();
  return command_line(settings);
}

/// Replaces a vendor's file by its contents, so that the copies in bug reports share the call that was probed for it.
std::vector<std::string> call_key(std::vector<std::string> words, std::string_view config) {
  if (config.empty()) return words;
  std::ranges::replace(words, config, std::string(as_text(formats::read_file(config))));
  return words;
}

Config config_from(const nlohmann::json& sections) {
  Config config;
  for (const nlohmann::json& each : sections.at("systems")) {
    System& system = config.systems.emplace_back(System{each.at(0), std::nullopt, each.at(1)});
    using enum npu_sim::Product;
    for (const auto& [word, product] : {std::pair("U55", kU55), {"U65", kU65}, {"U85", kU85}}) {
      if (system.name.contains(word)) system.product = product;
    }
  }
  for (const nlohmann::json& each : sections.at("memory_modes")) {
    config.memory_modes.push_back({each.at(0), each.at(1)});
  }
  return config;
}

bool replace_option(std::string& options, std::string_view key, std::string_view value) {
  const size_t at = options.find(fmt::format("\n{}=", key));
  if (at == std::string::npos) return false;
  const size_t start = at + key.size() + 2;
  options.replace(start, options.find('\n', start) - start, value);
  return true;
}

/// Reads the estimated cycles from the two-line CSV summary that Vela's command writes beside the model.
std::optional<int64_t> cycles_in_summary(const fs::path& folder) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (!entry.path().filename().string().starts_with("test_summary")) continue;
    const Bytes table = formats::read_file(entry.path());
    const std::vector<std::string_view> lines = lines_of(as_text(table));
    const size_t heading = lines.size() < 2 ? std::string_view::npos : lines[0].find("cycles_total");
    if (heading == std::string_view::npos) break;
    std::string_view row = lines[1];
    for (auto left = std::ranges::count(lines[0].substr(0, heading), ','); left > 0; --left) {
      row.remove_prefix(row.find(',') + 1);
    }
    if (int64_t cycles = 0; std::from_chars(row.begin(), row.end(), cycles).ec == std::errc()) return cycles;
  }
  return std::nullopt;
}

/// The order of Python's sets must not vary between runs, and a process that forks must have no threads.
/// AddressSanitizer's limit on memory would start one.
std::map<std::string, std::string> forking_environment(EvidenceCollector& evidence) {
  std::map<std::string, std::string> environment = evidence.environment();
  environment.insert({{"PYTHONHASHSEED", "0"}, {"OPENBLAS_NUM_THREADS", "1"}});
  environment["ASAN_OPTIONS"] += ":hard_rss_limit_mb=0";
  return environment;
}

}  // namespace

Driver::Driver(fs::path program, const Settings& settings, bool command_only, std::optional<SourceScope> instrumented)
    : program_(std::move(program)),
      command_only_(command_only),
      is_instrumented_(instrumented.has_value()),
      evidence_(std::move(instrumented).value_or(SourceScope())) {
  // The completions of the settings depend on the sections of their file.
  if (command_only || !settings.config.empty()) probe({}, settings.config);
  prepare(settings);
}

void Driver::prepare(const Settings& settings) {
  Settings own = settings;
  if (!own.config.empty()) own.release = &release_;
  std::set<Words> wanted;
  for (const Settings& whole : completions(own)) {
    wanted.insert(
        {probed_command_line(own), probed_command_line(whole),
         probed_command_line({.npu = whole.npu, .args = own.args, .config = own.config, .release = own.release})});
  }
  std::erase_if(wanted, [&](const Words& words) { return calls_.contains(call_key(words, own.config)); });
  if (!command_only_ && !wanted.empty()) probe({wanted.begin(), wanted.end()}, own.config);
}

void Driver::prepare_drawn_flags() {
  std::vector<Words> wanted;
  for (const std::string_view flag : drawn_flags()) wanted.push_back(probed_command_line({.args = flag}));
  if (!command_only_ && !calls_.contains(wanted.front())) probe(wanted, {});
}

void Driver::probe(const std::vector<Words>& command_lines, std::string_view config) {
  const std::optional<fs::path> python = interpreter_of(program_);
  if (!python) return;
  const formats::TemporaryFolder folder;
  const fs::path network = folder.path() / "probe.tosa";
  formats::write_file(network, as_bytes("....TOSA"));
  nlohmann::json question{{"config", config}, {"command_lines", nlohmann::json::array()}};
  for (Words words : command_lines) {
    words.insert(words.end(), {"--output-dir", folder.path(), network});
    question["command_lines"].push_back(words);
  }
  const Reply reply = run_in_fresh_worker(
      [&] {
        const auto answer = attempt([&] {
          Process process({*python, "-c", kProbeScript, program_});
          return process.ask(as_bytes(formats::compact_text(question)), Clock::now() + kProbeTimeout);
        });
        return answer && *answer ? std::string(as_text(**answer)) : std::string();
      },
      {});
  const nlohmann::json answer = nlohmann::json::parse(reply.text, nullptr, /*allow_exceptions=*/false);
  if (answer.contains("complaint")) fail(ErrorKind::kBadInput, "config: {}", answer["complaint"].get<std::string>());
  if (!answer.contains("calls")) return;
  python_ = *python;
  release_.version = answer.at("version");
  release_.names = answer.at("names").get<decltype(release_.names)>();
  if (!config.empty()) release_.configs.emplace(config, config_from(answer.at("sections")));
  code_ = answer.at("code").get<std::string>();
  packages_ = answer.at("packages");
  for (size_t i = 0; i < command_lines.size(); ++i) {
    calls_[call_key(command_lines[i], config)] = answer.at("calls").at(i);
  }
}

Driver::Words Driver::call_for(const Settings& settings) const {
  const auto probed = [&](const Settings& some) {
    const auto found = calls_.find(call_key(probed_command_line(some), some.config));
    return found != calls_.end() ? found->second : Words();
  };
  Words call = probed(settings);
  // A drawn flag is probed for one NPU alone. Of the options, only the arena's size depends on the hardware.
  if (call.empty() && settings.arena && std::ranges::count(drawn_flags(), settings.args) > 0) {
    Settings plain = settings;
    plain.args = {};
    const Words flagged = probed({.args = settings.args});
    call = flagged.empty() ? flagged : probed(plain);
    if (!call.empty()) call.back() = flagged.back();
  }
  if (call.empty()) return {};
  if (!settings.optimise.empty() && !replace_option(call.back(), "optimize", settings.optimise)) return {};
  if (settings.arena && !replace_option(call.back(), "arena_size_limit", std::to_string(*settings.arena))) return {};
  for (const auto& [key, value] : settings.layout) {
    // Vela writes this line only if the flag is given.
    if (key == "io") {
      const std::string_view section = "\n[scheduler]\n";
      const size_t at = call.back().find(section);
      if (at == std::string::npos) return {};
      call.back().insert(at + section.size(), "separate_io_regions=true\n");
      continue;
    }
    const std::string_view name = key == "allocator"   ? "tensor_allocator"
                                  : key == "alignment" ? "cpu_tensor_alignment"
                                  : key == "cop"       ? "cop_format"
                                                       : "output_format";
    if (!replace_option(call.back(), name, value == "raw" ? "Raw" : value == "tflite" ? "TFLite" : value)) return {};
  }
  return call;
}

Build Driver::compile(const frontends::SourceFormat& format, ByteView model, const Settings& settings,
                      milliseconds timeout, CodeTrace* trace) {
  evidence_.begin();
  printed_.clear();
  Result<Build> build = attempt([&] { return compile_untraced(format, model, settings, timeout); });
  build ? evidence_.collect(trace) : evidence_.collect_failure(trace, printed_);
  return value_or_throw(std::move(build));
}

std::string Driver::dump(const frontends::SourceFormat& format, ByteView model, const Settings& settings,
                         milliseconds timeout) {
  allow_more_time(timeout);
  const std::string printed = in_scratch_folder([&](const formats::TemporaryFolder& folder) {
    const fs::path file = folder.path() / fmt::format("test.{}", format.name);
    formats::write_file(file, model);
    Words words = command_line(settings);
    words.insert(words.end(), {"--verbose-graph", "--output-dir", folder.path(), file});
    return run_main(words, timeout).second;
  });
  const size_t start = printed.rfind("[ After Graph Optimi");
  return start == std::string::npos ? "" : printed.substr(start, printed.find("\n\n", start) - start);
}

/// Retires the worker, to kill what the process has started.
void Driver::throw_for_no_answer(std::optional<int> status, const Process& process, milliseconds timeout) {
  retire_worker();
  if (!status) fail({ErrorKind::kTimeout, kStage}, "Vela gave no result in {} s", timeout.count() / 1000);
  throw_for_death(describe_ending(*status), printed_ = process.printed());
}

Build Driver::compile_untraced(const frontends::SourceFormat& format, ByteView model, const Settings& settings,
                               milliseconds timeout) {
  allow_more_time(timeout);
  const bool may_be_legacy =
      settings.core == kLegacyCore || (&format == &frontends::kTflite && release_.generation().legacy_for_tflite);
  // The server bypasses the command, and so its legacy core.
  const Words call = may_be_legacy ? Words() : call_for(settings);
  if (!call.empty()) return ask_server(model, call, timeout);
  return in_scratch_folder([&](const formats::TemporaryFolder& folder) {
    const fs::path file = folder.path() / fmt::format("test.{}", format.name);
    formats::write_file(file, model);
    return run_command(file, settings, timeout);
  });
}

Build Driver::ask_server(ByteView model, const Words& call, milliseconds timeout) {
  if (!server_ || !server_->is_ours() || served_ >= kCallsPerServer) {
    server_ = std::make_unique<Process>(
        Words{python_, "-S", "-c", kServerScript, packages_, is_instrumented_ ? "fork" : "direct"},
        forking_environment(evidence_));
    served_ = 0;
  }
  ++served_;
  const Deadline deadline = Clock::now() + timeout;
  std::optional<Bytes> answer = server_->ask(
      as_bytes(fmt::format("{1}{0}{2}{0}{3}{0}{4}", '\0', call[0], call[1], call[2], as_text(model))), deadline);
  if (answer && answer->size() >= 9 && answer->front() == '+') {
    return {{answer->begin() + 9, answer->end()}, load<int64_t>(&(*answer)[1])};
  }
  if (answer && answer->size() == 5 && answer->front() == '!') {
    throw_for_death(describe_ending(load<int32_t>(&(*answer)[1])), printed_ = server_->printed());
  }
  if (answer && !answer->empty()) throw_for_exception(as_text(*answer).substr(1));
  const std::unique_ptr<Process> dead = std::move(server_);
  throw_for_no_answer(dead->wait(deadline), *dead, timeout);
}

std::pair<int, std::string> Driver::run_main(const Words& arguments, milliseconds timeout) {
  const Deadline deadline = Clock::now() + timeout;
  if (command_only_ || python_.empty()) {
    Words words = arguments;
    words.insert(words.begin(), program_);
    Process process(words, evidence_.environment());
    const std::optional<int> status = process.wait(deadline);
    if (!status) throw_for_no_answer(status, process, timeout);
    return {*status, process.printed()};
  }
  if (!forker_ || !forker_->is_ours()) {
    forker_ = std::make_unique<Process>(Words{python_, "-c", kForkerScript}, forking_environment(evidence_));
  }
  const std::string request = fmt::to_string(fmt::join(arguments, std::string(1, '\0')));
  if (const std::optional<Bytes> answer = forker_->ask(as_bytes(request), deadline); answer && answer->size() == 12) {
    forked_peak_bytes_ = load<int64_t>(&(*answer)[4]);
    return {load<int32_t>(answer->data()), forker_->printed()};
  }
  const std::unique_ptr<Process> dead = std::move(forker_);
  const std::optional<int> status = dead->wait(deadline);
  if (!status || WIFSIGNALED(*status)) throw_for_no_answer(status, *dead, timeout);
  throw_for_broken_installation(dead->printed());
}

Build Driver::run_command(const fs::path& network, const Settings& settings, milliseconds timeout) {
  const fs::path folder = network.parent_path();
  Words words = command_line(settings);
  words.insert(words.end(), {"--output-dir", folder, network});

  const auto [status, printed] = run_main(words, timeout);
  printed_ = printed;
  if (died_of_signal(status)) {
    retire_worker();
    throw_for_death(describe_ending(status), printed);
  }
  // Statuses 126 and 127 mean that the program could not be run at all.
  if (WEXITSTATUS(status) == 126 || WEXITSTATUS(status) == 127) throw_for_broken_installation(printed);
  if (status != 0) throw_for_output(describe_ending(status), printed);
  for (const npu_sim::Container* container : npu_sim::all_containers()) {
    const fs::path result = folder / fmt::format("test_vela{}", container->extension);
    if (formats::path_exists(result)) {
      return {formats::read_file(result), cycles_in_summary(folder), forked_peak_bytes_};
    }
  }
  fail({ErrorKind::kInternal, kStage}, "Vela reported success, but wrote no model");
}

}  // namespace tosafuzz::targets::vela
