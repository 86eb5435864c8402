#pragma once

#include <memory>
#include <span>
#include <vector>

#include "formats/error.h"
#include "tosa/graph.h"

namespace tosafuzz::oracle {

/// A graph that is verified once, to be run on many inputs. Its results are those of run() on the vector path.
class Prepared {
 public:
  /// An error is the verifier's verdict.
  static Result<Prepared> make(tosa::Graph graph);

  /// Several threads may call it at once. Each call shares its large convolutions among `threads` threads.
  Result<std::vector<tosa::Tensor>> run(std::span<const tosa::Tensor> inputs, int threads = 1) const;

 private:
  struct State;
  explicit Prepared(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace tosafuzz::oracle
