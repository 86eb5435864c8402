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
#include "tosa/graph.h"

namespace tosafuzz::targets {

/// A valid case for a target to run.
struct Job {
  const tosa::Graph& graph;
  std::span<const tosa::Tensor> inputs;
  /// For the parts of tosafuzz that take part.
  kernels::Path path = kernels::Path::kVector;
  /// The .tosa file that the graph came from, if any. Another program is given this, and not a file of our writing.
  ByteView file;
};

struct Execution {
  std::vector<tosa::Tensor> outputs;
  /// The last stage that the graph went through, such as "simulator".
  std::string stage;
  /// Why it went no further, if it could have. The same words for every case of one cause.
  std::string stopped_because;

  // The rest is for a compiled model on the simulator.
  Bytes compiled;
  /// The graph's inputs that the model does not read.
  std::vector<size_t> dropped_inputs;
  /// Why the simulator stopped early, in which case there are no outputs.
  std::optional<Error> error;
  npu_sim::Evidence evidence;
  /// Runs the same model again, as if one of `evidence.deniable` were false.
  std::function<Execution(npu_sim::Rule)> run_denying;
};

class Target;
using TargetPtr = std::shared_ptr<const Target>;

/// A thing under test.
class Target {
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
  virtual TargetPtr settle(generators::Choices& choices) const = 0;

  /// An orderly refusal is kUnsupported; any other error accuses the target.
  virtual Result<Execution> run(const Job& job) const = 0;
};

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

/// Parses NAME[:key=value,...]. Throws kBadInput.
TargetPtr make_target(std::string_view text);

}  // namespace tosafuzz::targets
