#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/error.h"
#include "generators/choices.h"
#include "generators/support.h"
#include "kernels/path.h"
#include "npu_sim/evidence.h"
#include "npu_sim/isa/npu.h"
#include "npu_sim/options.h"
#include "tosa/graph.h"

namespace tosafuzz::targets {

/// A case for a target to run. Its graph is valid, except in a negative test.
struct Job {
  const tosa::Graph& graph;
  std::span<const tosa::Tensor> inputs;
  /// For the parts of tosafuzz that take part.
  kernels::Path path = kernels::Path::kVector;
  /// The .tosa or .tflite file that the graph came from, if any. Another program is given this, and not a file of our
  /// writing.
  ByteView file;
  /// One of a reducer's many trials, which cannot each wait long for a compiler that hangs.
  bool short_timeout = false;
};

/// A tensor of a compiled model that the CPU sees.
struct Crossing {
  Bytes data;
  bool is_from_cpu = false;
};

/// Figures of a compiled model, such as "stream_bytes". Less is better.
using Costs = std::map<std::string, int64_t>;

struct Execution {
  std::vector<tosa::Tensor> outputs;
  /// The last stage that the graph went through, such as "simulator".
  std::string stage;
  /// Why it went no further, if it could have. The same words for every case of one cause.
  std::string stopped_because;

  // The rest is for a compiled model on the simulator.
  Bytes compiled;
  Costs costs;
  /// The graph's inputs that the model does not read.
  std::vector<size_t> dropped_inputs;
  /// Why the simulator stopped early, in which case there are no outputs.
  std::optional<Error> error;
  npu_sim::Evidence evidence;
  /// Runs the same model again, with the alternatives of these conditions. That run's evidence lists all that it meets.
  std::function<Execution(const npu_sim::Conditions&)> run_varying;
  /// Runs it on other inputs.
  std::function<Execution(std::span<const tosa::Tensor>)> run_on;
  /// Runs it again for a watcher.
  std::function<void(npu_sim::Watcher&)> watch;
  /// If it keeps operators on the CPU: what they read and write, by name.
  std::map<std::string, Crossing> crossings;
};

/// The end of the reason for a refusal that is a broken installation's, and says nothing of the graph.
inline constexpr std::string_view kCannotStart = "cannot start";

/// The graph as one step of a compiler left it.
struct Intermediate {
  std::string step;  // "pass fold-pad"
  tosa::Graph graph;
};

class Target;
using TargetPtr = std::shared_ptr<const Target>;

/// A thing under test.
class Target : public std::enable_shared_from_this<Target> {
 public:
  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  /// The target string, with every option that is settled.
  virtual std::string name() const = 0;
  /// The release of another program, where it is known.
  virtual std::string version() const { return {}; }
  virtual const generators::Support& support() const = 0;
  /// This target, with a drawn value for each option that the user left open.
  virtual TargetPtr draw_options(generators::Choices& /*choices*/) const { return shared_from_this(); }

  /// An orderly refusal is kUnsupported; any other error accuses the target.
  virtual Result<Execution> run(const Job& job) const = 0;

  /// Whether its start-up costs so much that a campaign should use run_batch().
  virtual bool runs_batches() const { return false; }
  struct Member {
    const Target& target;  // A settled form of this one.
    Job job;
  };
  /// Runs the jobs in one go, and gives nothing for one that it could not. Jobs may disturb each other, so no result
  /// of this is evidence of a fault.
  virtual std::vector<std::optional<Execution>> run_batch(std::span<const Member> /*members*/) const { return {}; }

  // The rest serves reduction and reports.

  /// Makes the targets that the next functions give as quick as this one. Call it before starting workers.
  virtual void prepare_variants() const {}
  /// How many of a reducer's trials one run counts as, so that a slow program's reductions end too.
  virtual int trial_cost() const { return 1; }
  /// The NPU that it compiles for, if any.
  virtual const npu_sim::Npu* npu() const { return nullptr; }
  /// The same for another NPU, or null if it has none such.
  virtual TargetPtr on(const npu_sim::Npu& /*npu*/) const { return nullptr; }
  /// The same with one option at its plainest, for each option that is not.
  virtual std::vector<TargetPtr> simpler() const { return {}; }
  /// This installation with the compiler's options from a target string. Keys that choose a program are ignored, since
  /// the string may come from a file. Throws kBadInput.
  virtual TargetPtr with_options_of(std::string_view /*target*/) const { return shared_from_this(); }
  /// How to compile test.tosa, or the same graph as test.mlir, without tosafuzz, if it is another program.
  virtual std::vector<std::string> own_command() const { return {}; }
  /// The graph after each step that the target can show, in order.
  virtual std::vector<Intermediate> intermediates(const tosa::Graph& /*graph*/) const { return {}; }
};

/// The NAME of NAME:key=value.
inline std::string_view program_of(std::string_view target) { return target.substr(0, target.find(':')); }
/// What follows the colon.
inline std::string_view pairs_in(std::string_view target) {
  return target.substr(std::min(program_of(target).size() + 1, target.size()));
}

/// The key=value pairs in what follows the colon. A comma that no `key=` follows belongs to a file's name, and a
/// doubled one always does.
std::vector<std::pair<std::string, std::string>> split_pairs(std::string_view pairs);
/// The opposite, for one pair.
std::string pair_text(std::string_view key, std::string_view value);

/// A target string for another machine: files are given by their names alone.
std::string without_folders(std::string_view target);

/// The key=value pairs of a target string. A target takes out those that it knows.
class TargetOptions {
 public:
  explicit TargetOptions(std::string_view pairs);

  std::optional<std::string> take(const std::string& key);
  std::optional<int64_t> take_number(const std::string& key, int64_t min, int64_t max);
  /// Throws kBadInput if a pair is left.
  void check_all_taken() const;

 private:
  std::map<std::string, std::string> pairs_;
  std::string known_keys_;
};

/// The targets that are other people's programs, and are looked for on the PATH.
std::vector<std::string_view> external_tool_names();

/// Parses NAME[:key=value,...]. Throws kBadInput.
TargetPtr make_target(std::string_view text);

}  // namespace tosafuzz::targets
