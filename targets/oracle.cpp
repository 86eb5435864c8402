#include "oracle/oracle.h"

#include "targets/makers.h"

namespace tosafuzz::targets {
namespace {

class OracleTarget final : public Target {
 public:
  std::string name() const override { return "oracle"; }
  const generators::Support& support() const override { return everything_; }

  Result<Execution> run(const Job& job) const override {
    return attempt([&] {
      std::vector<tosa::Tensor> plain = value_or_throw(oracle::run(job.graph, job.inputs, kernels::Path::kPlain));
      // The generator's expected values come operator by operator, and so say nothing of the fused layers.
      if (oracle::run(job.graph, job.inputs, kernels::Path::kVector) != plain) {
        fail({ErrorKind::kInternal, "oracle"}, "tosafuzz's oracle differs between its plain and vector paths");
      }
      return Execution{std::move(plain), "oracle"};
    });
  }

 private:
  generators::Support everything_;
};

}  // namespace

TargetPtr make_oracle(TargetOptions& /*options*/) { return std::make_shared<OracleTarget>(); }

}  // namespace tosafuzz::targets
