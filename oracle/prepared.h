#pragma once

#include <memory>
#include <span>
#include <vector>

#include "oracle/oracle.h"

namespace tosafuzz::oracle {

/// A graph that is verified once, to be run on many inputs. Its results are those of run() on the vector path.
class Prepared {
 public:
  /// An error is the verifier's verdict.
  static Result<Prepared> make(tosa::Graph graph, const tosa::Level& level = tosa::kLevel8K);

  /// Several threads may call it at once. Each call shares its large convolutions among `threads` threads.
  Result<std::vector<tosa::Tensor>> run(std::span<const tosa::Tensor> inputs, int threads = 1,
                                        State* state = nullptr) const;

 private:
  struct Parts;
  explicit Prepared(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

  std::shared_ptr<const Parts> parts_;
};

}  // namespace tosafuzz::oracle
