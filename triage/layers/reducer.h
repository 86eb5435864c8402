#pragma once

#include "triage/reduce/runner.h"

namespace tosafuzz::triage {

/// Whether the outcome is a wrong result in which no output is more than one step from the oracle's.
bool is_off_by_one(const TestCase& test, const Outcome& outcome);

/// Makes a failing network smaller and plainer, for as long as it fails alike.
class NetworkReducer {
 public:
  NetworkReducer(ReductionRunner& runner, targets::TargetPtr target, const TestCase& test, Outcome outcome);

  /// Takes layers away, and then what is special about those that are left.
  void reduce();
  /// Makes the inputs smaller. Whether the result is off by one stays as it is, since the finding's name says that.
  void shrink();
  /// Replaces all weights, inputs and names. Returns whether it still fails; if not, nothing has changed.
  bool synthesise();

  const frontends::Network& network() const { return network_; }
  const targets::TargetPtr& target() const { return target_; }
  const Outcome& outcome() const { return outcome_; }
  TestCase test() const { return case_of(network_, inputs_, rounding_); }
  /// What is special about the layers as they are now, such as "strided".
  std::vector<std::string> properties() const;

 private:
  bool adopt(const frontends::Network& network, const std::vector<tosa::Tensor>& inputs,
             const targets::TargetPtr& target);
  bool keep_only(const std::vector<size_t>& layers);
  void remove_layers();
  bool crop_inputs(size_t from_last, int64_t size, int64_t kept);

  ReductionRunner& runner_;
  targets::TargetPtr target_;
  frontends::Rounding rounding_;
  frontends::Network network_;
  std::vector<tosa::Tensor> inputs_;
  std::vector<tosa::Tensor> values_;  // By tensor, or none if they are not worked out yet.
  Outcome outcome_;
  std::optional<bool> must_be_off_by_one_;
};

}  // namespace tosafuzz::triage
