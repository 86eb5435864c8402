#include <sys/wait.h>

#include <charconv>

#include "targets/command/declaration.h"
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
        declaration_file_(std::move(declaration_file)) {}

  Info info(const Options& /*chosen*/) const override {
    Info info = declared_.info();
    info.own_command = {tool_.program.filename(), "."};
    return info;
  }

  Execution run(const Job& job) const override {
    return in_scratch_folder([&](const formats::TemporaryFolder& folder) {
      if (tosa::verify(job.graph)) declared_.check(job.graph);
      tosa::save_case(folder.path(), job.graph, {job.inputs.begin(), job.inputs.end()}, {}, job.source->original());
      const RunOptions run{kCommandStage, tool_.timeout_for(job.short_timeout), folder, last_line};
      check_status(declared_.stays_up ? ask(run) : run_to_exit({tool_.program, folder.path()}, run), folder.path());
      // A compiler for the Ethos-U may leave a compiled model in place of the outputs.
      for (const npu_sim::Container* container : npu_sim::all_containers()) {
        const std::filesystem::path file = folder.path() / container->file_name();
        if (formats::path_exists(file)) return simulate(formats::read_file(file), job, kCommandStage);
      }
      return Execution{read_outputs(folder.path(), job.graph, "npy", kCommandStage), std::string(kCommandStage)};
    });
  }

  std::vector<std::filesystem::path> files() const override { return {tool_.program, declaration_file_}; }

 private:
  Exit ask(const RunOptions& run) const {
    if (!server_ || !server_->is_ours()) {
      server_ = std::make_unique<Process>(std::vector<std::string>{tool_.program}, std::map<std::string, std::string>(),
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
  mutable std::unique_ptr<Process> server_;
};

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
                                with_context(file.string(), [&] { return parse_declaration(as_text(text)); }), file);
}

}  // namespace tosafuzz::targets
