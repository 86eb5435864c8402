#include <sys/wait.h>

#include <charconv>

#include "targets/command/declaration.h"
#include "targets/evidence/collector.h"
#include "targets/external_tool.h"
#include "targets/makers.h"
#include "targets/runtime/simulated.h"
#include "targets/workers.h"
#include "tosa/case.h"
#include "tosa/verifier.h"

namespace tosafuzz::targets {
namespace {

constexpr std::string_view kCommandStage = "command";

/// Returns the last line printed, since a traceback, like most logs, ends with its cause.
std::string last_line(std::string_view printed) {
  const std::vector<std::string_view> lines = lines_of(printed);
  return lines.empty() ? "" : std::string(lines.back().substr(0, 300));
}

/// Throws unless the exit status is 0. As with tosafuzz itself, 3 means invalid, 4 unpredictable and 5 unsupported.
void check_status(const Exit& exit, const std::filesystem::path& folder) {
  if (exit.code == 0) return;
  // The folder's path differs on each run, so it is masked to give equal failures equal messages.
  std::string complaint = last_line(exit.printed);
  const std::string place = folder.string();
  for (size_t at = 0; (at = complaint.find(place)) != std::string::npos;) complaint.replace(at, place.size(), "CASE");
  if (exit.code == 5) {
    fail({ErrorKind::kUnsupported, "the command refuses the graph"}, "the command refuses the graph: {}", complaint);
  }
  fail({ErrorKind::kInternal, kCommandStage}, "the command {}: {}",
       exit.code == 3   ? "calls the graph invalid"
       : exit.code == 4 ? "calls the result unpredictable"
                        : fmt::format("exited with status {}", exit.code),
       complaint.empty() ? "it printed nothing" : complaint);
}

class UserCommand final : public Backend {
 public:
  UserCommand(ExternalTool tool, Declaration declared, std::filesystem::path declaration_file)
      : Backend("command", tool.pairs),
        tool_(std::move(tool)),
        declared_(std::move(declared)),
        declaration_file_(std::move(declaration_file)),
        evidence_(declared_.source_scope) {}

  Info info(const Options& /*chosen*/) const override {
    Info info = declared_.info();
    info.own_command = {tool_.program.filename(), "."};
    info.source_scope = evidence_.scope();
    return info;
  }

  Execution run(const Job& job) const override {
    return in_scratch_folder([&](const formats::TemporaryFolder& folder) {
      if (tosa::verify(job.graph)) declared_.check(job.graph);
      tosa::save_case(folder.path(), job.graph, {job.inputs.begin(), job.inputs.end()}, {}, job.source->original());
      run_program(job, folder);
      // A compiler for the Ethos-U may leave a compiled model in place of the outputs.
      for (const npu_sim::Container* container : npu_sim::all_containers()) {
        const std::filesystem::path file = folder.path() / container->file_name();
        if (formats::path_exists(file)) return simulate(formats::read_file(file), job, kCommandStage);
      }
      return Execution{read_outputs(folder.path(), job.graph, "npy", kCommandStage), std::string(kCommandStage)};
    });
  }

  std::vector<std::filesystem::path> files() const override { return {tool_.program, declaration_file_}; }

  std::shared_ptr<const Backend> ordinary() const override {
    if (declared_.ordinary.empty()) return nullptr;
    ExternalTool tool = tool_;
    tool.program = declared_.ordinary;
    Declaration declared = declared_;
    declared.ordinary.clear();
    return std::make_shared<UserCommand>(std::move(tool), std::move(declared), declaration_file_);
  }

 private:
  void run_program(const Job& job, const formats::TemporaryFolder& folder) const {
    std::string printed;
    const RunOptions run{kCommandStage, tool_.timeout_for(job.short_timeout), folder, last_line, &printed};
    const auto run_once = [&] {
      evidence_.begin();
      check_status(
          declared_.stays_up ? ask(run) : run_to_exit({tool_.program, folder.path()}, run, evidence_.environment()),
          folder.path());
    };
    Result<void> result = attempt(run_once);
    if (!result && printed.contains("ReserveShadowMemoryRange failed")) {
      lift_memory_limit();
      server_.reset();
      result = attempt(run_once);
    }
    if (!result) {
      evidence_.collect_failure(job.code_trace, printed);
      throw Error(result.error());
    }
    evidence_.collect(job.code_trace);
    const std::filesystem::path dump = folder.path() / "dump.txt";
    if (job.code_trace != nullptr && job.code_trace->wants_dump && formats::path_exists(dump)) {
      job.code_trace->dump = as_text(formats::read_file(dump));
    }
  }

  Exit ask(const RunOptions& run) const {
    if (!server_ || !server_->is_ours()) {
      server_ = std::make_unique<Process>(std::vector<std::string>{tool_.program}, evidence_.environment(),
                                          Process::Output::kToSocket);
    }
    allow_more_time(run.timeout);
    const Deadline deadline = std::chrono::steady_clock::now() + run.timeout;
    // The program may print other text too, so its status is the first line that holds only a number.
    const auto status_in = [](std::string_view line) {
      int code = 0;
      if (line.ends_with('\r')) line.remove_suffix(1);
      const auto [end, error] = std::from_chars(line.begin(), line.end(), code);
      return error == std::errc() && end == line.end() && code >= 0 && code < 256 ? std::optional(code) : std::nullopt;
    };
    if (server_->send_line(run.folder.path().string(), deadline)) {
      std::string said;
      while (const std::optional<std::string> line = server_->receive_line(deadline)) {
        if (const std::optional<int> code = status_in(*line)) {
          return checked_exit(W_EXITCODE(*code, 0), said + '\n' + server_->printed(), run);
        }
        said = *line;
      }
    }
    const std::unique_ptr<Process> dead = std::move(server_);
    return wait_for_exit(*dead, deadline, run);
  }

  ExternalTool tool_;
  Declaration declared_;
  std::filesystem::path declaration_file_;
  mutable EvidenceCollector evidence_;
  mutable std::unique_ptr<Process> server_;
};

/// Reads a declaration, whose paths are relative to its own folder.
Declaration declaration_in(const std::filesystem::path& file, ByteView text) {
  Declaration declared = parse_declaration(as_text(text));
  if (std::filesystem::path& root = declared.source_scope.root; !root.empty()) {
    root = (file.parent_path() / root).lexically_normal();
  }
  if (declared.ordinary.empty()) return declared;
  const std::optional<std::filesystem::path> program = find_program(file.parent_path() / declared.ordinary);
  if (!program) {
    fail(ErrorKind::kBadInput, "\"ordinary\": {} is not a program that can be run", declared.ordinary.string());
  }
  declared.ordinary = *program;
  return declared;
}

}  // namespace

TargetPtr make_command(TargetKeys& keys) {
  const std::optional<std::string> given = keys.take("supports");
  ExternalTool tool = take_tool(keys, {}, "");
  std::filesystem::path file = std::filesystem::path(tool.program).replace_extension(".json");
  if (given) {
    file = std::filesystem::absolute(*given).lexically_normal();
    tool.pairs.push_back(pair_text("supports", file.string()));
  }
  const Bytes text = given || formats::path_exists(file) ? formats::read_file(file) : Bytes{'{', '}'};
  return target_of<UserCommand>(std::move(tool),
                                with_context(file.string(), [&] { return declaration_in(file, text); }), file);
}

}  // namespace tosafuzz::targets
