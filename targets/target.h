#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/error.h"
#include "generators/choices.h"
#include "generators/support.h"
#include "kernels/path.h"
#include "tosa/graph.h"

namespace tosafuzz::targets {

struct Execution {
  std::vector<tosa::Tensor> outputs;
  /// The last stage that the graph went through, such as "simulator".
  std::string stage;
  /// Why it went no further, if it could have. The same words for every case of one cause.
  std::string stopped_because;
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
  virtual const generators::Support& support() const = 0;
  /// This target, with a drawn value for each option that the user left open.
  virtual TargetPtr settle(generators::Choices& choices) const = 0;

  /// Runs a valid case. An orderly refusal is kUnsupported; any other error accuses the target. `path` applies to the
  /// parts of tosafuzz that take part.
  virtual Result<Execution> run(const tosa::Graph& graph, std::span<const tosa::Tensor> inputs,
                                kernels::Path path) const = 0;
};

/// The key=value pairs of a target string. A target takes out those that it knows.
class TargetOptions {
 public:
  explicit TargetOptions(std::string_view pairs);

  std::optional<std::string> take(const std::string& key);
  /// Throws kBadInput if a pair is left.
  void check_all_taken() const;

 private:
  std::map<std::string, std::string> pairs_;
  std::string known_keys_;
};

/// Parses NAME[:key=value,...]. Throws kBadInput.
TargetPtr make_target(std::string_view text);

}  // namespace tosafuzz::targets
