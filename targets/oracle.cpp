#include "oracle/oracle.h"

#include "targets/makers.h"

namespace tosafuzz::targets {
namespace {

class PlainOracle final : public Backend {
 public:
  PlainOracle() : Backend("oracle") {}

  Execution run(const Job& job) const override {
    std::vector<tosa::Tensor> plain = value_or_throw(oracle::run(job.graph, job.inputs, kernels::Path::kPlain));
    // The generator computes expected values operator by operator, so they do not check the vector path's fused layers.
    if (oracle::run(job.graph, job.inputs, kernels::Path::kVector) != plain) {
      fail({ErrorKind::kInternal, "oracle"}, "tosafuzz's oracle differs between its plain and vector paths");
    }
    return {std::move(plain), "oracle"};
  }
};

}  // namespace

TargetPtr make_oracle(TargetKeys& /*keys*/) { return target_of<PlainOracle>(); }

}  // namespace tosafuzz::targets
