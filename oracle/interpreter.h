#pragma once

#include <map>

#include "kernels/path.h"
#include "oracle/bounds/span.h"
#include "oracle/oracle.h"
#include "tosa/shape_operators.h"

namespace tosafuzz::oracle {
namespace vector {
class Team;
}  // namespace vector
struct Schedule;

/// The oracle's value of a tensor, and what else would be right.
struct Bounded {
  Tensor value;
  BoundsPtr bounds;
};

/// Runs verified graphs, or their nodes one by one, and holds the variables in between. Its functions throw the
/// verdict.
class Interpreter {
 public:
  struct Settings {
    kernels::Path path = kernels::Path::kVector;
    tosa::Level level = tosa::kLevel8K;
    /// Whether to work out error bounds. Otherwise they are all null.
    bool bounds = false;
    const tosa::Compliance* suite = nullptr;  // See BoundedCall.
  };

  Interpreter(std::span<const tosa::Variable> variables, Settings settings);

  void declare(const tosa::Variable& variable);

  std::vector<Bounded> run(const tosa::Graph& graph, std::span<const Tensor> inputs);
  /// The same results without error bounds, in the steps of the graph's `schedule`. See oracle::run().
  std::vector<Tensor> invoke(const tosa::Graph& graph, std::span<const Tensor> inputs, const Schedule& schedule,
                             int threads, State* state);
  /// `operand_bounds` has one entry for each operand, or none at all.
  std::vector<Bounded> step(const tosa::Graph& graph, const tosa::Node& node, tosa::Operands operands,
                            std::span<const BoundsPtr> operand_bounds = {});

 private:
  std::vector<Bounded> run_on(const tosa::Graph& graph, const Schedule& schedule, std::vector<Bounded> inputs,
                              vector::Team* team = nullptr);
  std::vector<Bounded> control_flow(const tosa::Node& node, std::vector<Bounded> operands);
  Bounded on_tensors(const BoundedCall& call);
  void count_work(int64_t steps);

  Settings settings_;
  std::map<std::string, std::optional<Bounded>> variables_;
  int open_loops_ = 0;
  int64_t loop_trips_ = 0;
  int64_t loop_work_ = 0;
};

}  // namespace tosafuzz::oracle
