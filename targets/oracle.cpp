#include "oracle/oracle.h"

#include "targets/invocations.h"
#include "targets/makers.h"

namespace tosafuzz::targets {
namespace {

class PlainOracle final : public Backend {
 public:
  PlainOracle() : Backend("oracle") {}

  Info info(const Options& /*chosen*/) const override { return {.keeps_state = true}; }

  Execution run(const Job& job) const override {
    Execution plain = run_on_oracle(job.graph, job, kernels::Path::kPlain, "oracle");
    // The generator computes expected values operator by operator, so they do not check the vector path's fused layers.
    if (oracle::run(job.graph, job.inputs, kernels::Path::kVector) != plain.outputs) {
      fail({ErrorKind::kInternal, "oracle"}, "tosafuzz's oracle differs between its plain and vector paths");
    }
    return plain;
  }
};

}  // namespace

TargetPtr make_oracle(TargetKeys& /*keys*/) { return target_of<PlainOracle>(); }

}  // namespace tosafuzz::targets
