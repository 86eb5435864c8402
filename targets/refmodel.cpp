#include "targets/refmodel.h"

#include <sys/wait.h>

#include <ranges>

#include "formats/file.h"
#include "targets/process.h"
#include "targets/workers.h"
#include "tosa/case.h"
#include "tosa/tensor_file.h"

namespace tosafuzz::targets {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kModelStage = "reference model";

struct ModelProgram {
  fs::path path;
  std::string version;
};

/// What pip puts on the PATH is a Python script, which takes twenty times as long to start as the program behind it.
ModelProgram behind_wrapper(const fs::path& given) {
  ModelProgram program{given};
  std::error_code error;
  const fs::path prefix = fs::canonical(given, error).parent_path().parent_path();
  std::vector<fs::path> package_folders{prefix.parent_path()};
  for (const fs::directory_entry& python : fs::directory_iterator(prefix / "lib", error)) {
    package_folders.insert(package_folders.end(), {python.path() / "site-packages", python.path() / "dist-packages"});
  }
  for (const fs::path& packages : package_folders) {
    const std::optional<fs::path> real = find_program(packages / "tosa_tools/bin" / given.filename());
    if (!real) continue;
    if (fs::equivalent(*real, given, error) || as_text(formats::read_file(given)).contains("from tosa_tools")) {
      program.path = *real;
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(packages, error)) {
      const std::string stem = entry.path().stem();
      if (program.path == *real && stem.starts_with("tosa_tools-")) program.version = stem.substr(stem.find('-') + 1);
    }
  }
  return program;
}

/// The first line that gives a reason, without the place in the model's source.
std::string complaint_in(std::string_view printed) {
  std::string last;
  for (const auto each : std::views::split(printed, '\n')) {
    const std::string_view line(each);
    if (line.contains("ASSERTION AT") || line.contains("FATAL ERROR AT") || line.contains("() fails AT") ||
        line.empty()) {
      continue;
    }
    if (line.contains("WARNING AT") || line.contains("version")) continue;
    if (last.empty()) last = line.substr(0, 300);
  }
  return last;
}

class ModelTarget final : public Target {
 public:
  ModelTarget(ModelProgram program, std::string name, std::chrono::seconds timeout)
      : program_(std::move(program)), name_(std::move(name)), timeout_(timeout) {}

  std::string name() const override { return name_; }
  std::string version() const override { return program_.version; }
  const generators::Support& support() const override { return everything_; }
  std::vector<std::string> own_command() const override { return {"tosa_reference_model", "--test_desc", "desc.json"}; }

  Result<Execution> run(const Job& job) const override {
    return attempt([&] {
      const formats::TemporaryFolder folder;
      tosa::save_case(folder.path(), job.graph, {job.inputs.begin(), job.inputs.end()}, {}, job.file);
      execute(folder.path(), job.hurried ? std::max(timeout_ / 10, std::chrono::seconds(1)) : timeout_);

      Execution execution{.stage = std::string(kModelStage)};
      for (const tosa::ValueId id : job.graph.outputs) {
        const fs::path file = folder.path() / fmt::format("output_{}.npy", execution.outputs.size());
        Result<tosa::Tensor> output = attempt([&] { return tosa::read_tensor(file, job.graph.type(id)); });
        if (!output) {
          const std::string& message = output.error().message();
          fail({ErrorKind::kLostIo, kModelStage}, "{}", message.substr(message.find(file.filename())));
        }
        execution.outputs.push_back(std::move(*output));
      }
      return execution;
    });
  }

 private:
  void execute(const fs::path& folder, std::chrono::seconds patience) const {
    allow_more_time(patience);
    // With a PATH, it starts a debugger on itself when it aborts.
    Process process({program_.path, "--test_desc", folder / "desc.json"}, {{"PATH", ""}, {"OMP_NUM_THREADS", "1"}});
    const std::optional<int> status = process.wait(std::chrono::steady_clock::now() + patience);
    if (!status) {
      fail({ErrorKind::kTimeout, kModelStage}, "the reference model did not finish in {} s", patience.count());
    }
    if (*status == 0) return;
    const std::string complaint = complaint_in(process.printed());
    if (WIFSIGNALED(*status)) {
      fail({ErrorKind::kCrash, kModelStage}, "the reference model {}: {}", describe_ending(*status), complaint);
    }
    const int code = WEXITSTATUS(*status);
    fail({ErrorKind::kInternal, kModelStage}, "the reference model {}: {}",
         code == 1   ? "calls the result unpredictable"
         : code == 2 ? "calls the graph invalid"
                     : describe_ending(*status),
         complaint);
  }

  ModelProgram program_;
  std::string name_;
  std::chrono::seconds timeout_;
  generators::Support everything_;
};

}  // namespace

TargetPtr make_refmodel(TargetOptions& options) {
  const std::optional<std::string> path = options.take("path");
  const std::optional<int64_t> timeout = options.take_number("timeout", 1, 86400);
  options.check_all_taken();
  const std::optional<fs::path> program = find_program(path.value_or("tosa_reference_model"));
  if (!program && path) fail(ErrorKind::kBadInput, "path: {} is not a program that can be run", *path);
  if (!program) {
    fail(ErrorKind::kBadInput,
         "tosa_reference_model is not on the PATH; install it with 'pip install tosa-tools', or give path=");
  }
  std::string pairs = path ? ",path=" + (program->string().contains(',') ? *path : program->string()) : "";
  if (timeout) pairs += fmt::format(",timeout={}", *timeout);
  if (!pairs.empty()) pairs.front() = ':';
  return std::make_shared<ModelTarget>(behind_wrapper(*program), "refmodel" + pairs,
                                       std::chrono::seconds(timeout.value_or(60)));
}

}  // namespace tosafuzz::targets
