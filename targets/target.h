#pragma once

#include <filesystem>
#include "frontends/sources/source.h"
#include "generators/support.h"
#include "npu_sim/timing/system.h"
#include "targets/evidence/code_trace.h"
#include "targets/execution.h"
#include "targets/options.h"

namespace tosafuzz::targets {

inline const frontends::Source kNoSource;

/// A case for a target to run. Its graph is valid, except in a negative test.
struct Job {
  const tosa::Graph& graph;
  /// Target::run() also takes stacks. A backend gets one invocation.
  std::span<const tosa::Tensor> inputs;
  /// The path, plain or vector, that tosafuzz's own oracle and simulator take for this job.
  kernels::Path path = kernels::Path::kVector;
  /// The model in its source format. A backend whose Info does not list that format gets kNoSource instead.
  const frontends::Source* source = &kNoSource;
  /// Set for a reducer's trials, which are too many to give each the full timeout.
  bool short_timeout = false;
  /// If this is set, only a failure in the stage of this name matters, and the backend may stop after that stage.
  std::string last_stage;
  bool wants_trace = false;
  /// More invocations follow, so the backend should leave an instance if it can.
  bool wants_instance = false;
  /// The values of the compiler's options. Target::configure() sets this pointer.
  const Options* options = nullptr;
  /// If this is set, the backend fills it in as far as it can, also when it throws.
  CodeTrace* code_trace = nullptr;
  /// Whether the costs of a simulated run should have the estimate of its cycles.
  bool wants_cycles = false;
  /// Target::configure() sets this from Info.
  std::optional<npu_sim::timing::MemoryMode> memory;
  /// If this is set, it is called between compiling and simulating.
  std::function<void()> on_compiled;
};

/// A skip reason that ends with these words means that the installation is broken, and says nothing about the graph.
inline constexpr std::string_view kCannotStart = "cannot start";

/// Describes a backend with one set of options.
struct Info {
  /// The release of an external tool, where it is known.
  std::string version;
  /// Limits the graphs that are generated for the target. Null means no limits.
  const generators::Support* support = nullptr;
  /// The formats that the target reads. A campaign generates the first, unless the user names another.
  std::vector<const frontends::SourceFormat*> sources{&frontends::kTosa};
  /// The NPU that the target compiles for, if any.
  const npu_sim::Npu* npu = nullptr;
  /// Where the compiler expects the model's regions to lie, if the options say so.
  std::optional<npu_sim::timing::MemoryMode> memory;
  /// The command that compiles test.tosa, or the same graph as test.mlir, without tosafuzz.
  std::vector<std::string> own_command;
  /// Set if the installed release lacks one of the options. Every job is then refused with this message.
  std::string refusal;
  /// Set if each run is a process of its own, and takes so long that a reducer's trials should be cached and a fault be
  /// avoided as soon as it is known.
  bool is_slow = false;
  /// The optional passes that run with these options and treat all operators alike, in their order. A fault in one
  /// shows in graphs of any kind, so it is known by the pass that it needs and not by its operators.
  std::vector<std::string> general_passes;
  /// One run counts as this many trials of a reducer's budget, so that a slow tool's reductions end too.
  int trial_cost = 1;
  /// Whether findings are named after the NPU families that fail, rather than after the backend.
  bool names_findings_by_npu = false;
  /// Whether the target can keep variables from one invocation to the next.
  bool keeps_state = false;
  /// Set if the target runs one compiled model whatever the graph, so that no smaller case can be tried on it.
  bool is_one_build = false;
  /// The text of the file that says which reduced cases have one cause in this compiler (triage/shapes.h), or null.
  const char* shape_rules = nullptr;
  /// Which source files are the compiler's own, should it be instrumented.
  SourceScope source_scope;

  bool reads(const frontends::SourceFormat& format) const { return std::ranges::count(sources, &format) > 0; }
};

/// One installed compiler or runtime. A new kind of target derives from this class.
class Backend {
 public:
  explicit Backend(std::string own_name, std::vector<std::string> own_pairs = {}, std::vector<Option> own_options = {})
      : name(std::move(own_name)), pairs(std::move(own_pairs)), options(std::move(own_options)) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// Throws kBadInput for a combination of options that no release allows.
  virtual Info info(const Options& /*options*/) const { return {}; }
  /// Compiles the graph and invokes it once. Throws kUnsupported to refuse it; any other error is the target's failure.
  virtual Execution run(const Job& job) const = 0;
  /// Whether this trial would be quicker if the next few were compiled with it.
  virtual bool wants_batch(const Job& /*job*/) const { return false; }
  /// Compiles graphs together for trials that may come, given as MLIR's text. The first is the job's own.
  virtual void compile_batch(const Job& /*job*/, std::span<const std::string> /*modules*/) const {}
  /// Traces a failure of this job into the compiler, as far as that is possible. It may take many runs.
  virtual Blame blame(const Job& /*job*/) const { return {}; }
  /// Does slow set-up for every value of the options. Call it before workers start, so that they all inherit it.
  virtual void prepare() const {}
  /// The files and folders that hold the compiler's code. The default suits a compiler within tosafuzz.
  virtual std::vector<std::filesystem::path> files() const { return {"/proc/self/exe"}; }
  /// For an instrumented build, the same compiler as its users get it. It is null if there is none.
  virtual std::shared_ptr<const Backend> ordinary() const { return nullptr; }

  /// The NAME in a target string, NAME[:key=value,...].
  std::string name;
  /// The key=value pairs that chose this installation, such as path=FILE.
  std::vector<std::string> pairs;
  /// The compiler's options, in the order in which a target string lists them.
  std::vector<Option> options;
};

class Target;
using TargetPtr = std::shared_ptr<const Target>;

/// The compiler or runtime under test: a backend, with values for some or all of its options.
class Target {
 public:
  /// Throws kBadInput for an illegal combination of options.
  explicit Target(std::shared_ptr<const Backend> backend, Options options = {});

  /// Returns the target string, NAME[:key=value,...].
  const std::string& name() const { return name_; }
  const Backend& backend() const { return *backend_; }
  const Info& info() const { return info_; }
  const std::string& version() const { return info_.version; }
  const npu_sim::Npu* npu() const { return info_.npu; }
  const generators::Support& support() const { return *info_.support; }

  Job configure(Job job) const;
  Result<Execution> run(const Job& job) const;

  /// Returns this target with a drawn value for each option that the user left open.
  TargetPtr draw_options(generators::Choices& choices) const;
  /// Returns this target configured for `npu`, or null if it does not compile for that NPU.
  TargetPtr on(const npu_sim::Npu& npu) const;
  /// Returns the targets that differ from this one by a plainer value of one option.
  std::vector<TargetPtr> simpler() const;
  /// Returns this target without one of its general passes.
  TargetPtr without(const std::string& pass) const;
  /// Returns this backend with the compiler options of the target string `target`. Keys that choose a program are
  /// ignored, since the string may come from a file. If that file is a bug report, `folder` has the report's copies of
  /// option_files(). Throws kBadInput.
  TargetPtr with_options_of(std::string_view target, const std::filesystem::path& folder = {}) const;
  /// Returns Backend::ordinary() with this target's options, or null.
  TargetPtr ordinary() const;
  /// Returns this target with an earlier one to compare it with. If only one of the two names the hardware, that holds
  /// for both. They then share the options in which they do not differ. Throws kBadInput for two different NPUs.
  TargetPtr held_to(const Target& earlier) const;
  /// Returns that earlier target with the shared options, or null if there is none or it cannot take them.
  TargetPtr baseline() const;
  /// Calls Backend::prepare(), also for the baseline.
  void prepare() const;
  bool has_baseline() const { return baseline_.backend != nullptr; }
  /// The files that the compiler's options name, such as a vendor's configuration.
  std::vector<std::filesystem::path> option_files() const;

 private:
  struct Baseline {
    std::shared_ptr<const Backend> backend;
    Options own;  // Those that it does not share. An empty value leaves the option open.
  };

  std::shared_ptr<Target> with(Options options) const;
  /// Returns this backend with `options`, or null if they are illegal or the installed release lacks one.
  TargetPtr with_if_possible(Options options) const;

  std::shared_ptr<const Backend> backend_;
  Options options_;
  Info info_;
  std::string name_;
  Baseline baseline_;
};

/// Constructs a backend, and returns a target for it with every option left open.
template <class SomeBackend, class... Arguments>
TargetPtr target_of(Arguments&&... arguments) {
  return std::make_shared<Target>(std::make_shared<SomeBackend>(std::forward<Arguments>(arguments)...));
}

/// Returns the names of the targets that are external tools, which are looked for on the PATH.
std::vector<std::string_view> external_tool_names();

/// Makes the target that NAME[:key=value,...] describes. Throws kBadInput.
TargetPtr make_target(std::string_view text);

}  // namespace tosafuzz::targets
