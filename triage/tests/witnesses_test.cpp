// Two rules of the simulator were once wrong, and made right builds look like certain faults. Here each is put back.

#include "frontends/sources/source.h"
#include "generators/data.h"
#include "oracle/oracle.h"
#include "targets/runtime/simulated.h"
#include "testing/testing.h"
#include "triage/judge.h"

namespace tosafuzz::test {
namespace {

constexpr const char* kMulOverflow = "U55 MUL wide>wide, overflow: beyond 32 bits";
constexpr const char* kAverageScale = "U85 POOL AVERAGE narrow>narrow, scale: 1 / area";

/// A compiled model on a simulator that takes the alternative of one condition for the truth.
class OldSimulator final : public targets::Instance {
 public:
  OldSimulator(targets::Execution real, std::string condition)
      : real_(std::move(real)), condition_(std::move(condition)) {}

  const npu_sim::Executable* executable() const override { return real_.instance->executable(); }
  targets::Execution invoke(std::span<const tosa::Tensor> inputs, const targets::Probe& probe) override {
    npu_sim::Conditions varied = probe.varied.value_or(npu_sim::Conditions());
    if (varied.erase(condition_) == 0) varied.insert(condition_);
    return real_.rerun(inputs, {varied, probe.watcher});
  }

 private:
  targets::Execution real_;
  std::string condition_;
};

class WithOldRule final : public targets::Backend {
 public:
  WithOldRule(targets::TargetPtr target, std::string condition)
      : Backend("old"), target_(std::move(target)), condition_(std::move(condition)) {}

  targets::Info info(const targets::Options& /*chosen*/) const override { return target_->info(); }
  targets::Execution run(const targets::Job& job) const override {
    const auto old = std::make_shared<OldSimulator>(value_or_throw(target_->run(job)), condition_);
    return targets::Execution{.instance = old}.rerun(job.inputs);
  }

 private:
  targets::TargetPtr target_;
  std::string condition_;
};

class OldRule : public WithData {
 protected:
  static void expect_only_probable(const targets::TargetPtr& target, const std::filesystem::path& file,
                                   const std::vector<std::string>& input_files, const std::string& condition) {
    frontends::Model model = frontends::load_model(file, {.inputs = input_files});
    const std::vector<tosa::Tensor> inputs = generators::complete_inputs(model, 0);
    triage::TestCase test{{model.graph, inputs, value_or_throw(oracle::run(model.graph, inputs))},
                          std::move(model.source)};
    ASSERT_EQ(judge(*target, test, kernels::Path::kVector).kind, triage::Kind::kAgreed);

    triage::Witnesses witnesses = triage::known_witnesses();
    ASSERT_EQ(witnesses.erase(condition), 1);
    test.witnesses = &witnesses;
    const triage::Outcome outcome =
        judge(*targets::target_of<WithOldRule>(target, condition), test, kernels::Path::kVector);
    EXPECT_EQ(outcome.kind, triage::Kind::kWrongResult);
    EXPECT_THAT(outcome.assumptions, ElementsAre(condition));

    witnesses[condition] = {{"a witness"}, {}};
    EXPECT_THAT(judge(*targets::target_of<WithOldRule>(target, condition), test, kernels::Path::kVector).assumptions,
                IsEmpty());
  }
};

TEST_F(OldRule, AMulThatWrapsOnTheU55GivesOnlyAProbableFinding) {
  const std::filesystem::path folder = data_folder() / "../cases/trust/softmax-legacy-real";
  expect_only_probable(targets::make_precompiled(folder / "model_vela.tflite"), folder / "model.tflite",
                       {folder / "input0.npy"}, kMulOverflow);
}

TEST_F(OldRule, AnAverageThatIsScaledOnTheU85GivesOnlyAProbableFinding) {
  const std::filesystem::path vela = source_folder() / ".venv/vela-5.0.0/bin/vela";
  if (!formats::path_exists(vela)) {
    ASSERT_FALSE(is_data_required()) << "Vela 5.0.0 is not installed";
    GTEST_SKIP() << "Vela 5.0.0 is not installed; testing/peers/install does that";
  }
  expect_only_probable(targets::make_target("vela:npu=ethos-u85-256," + targets::pair_text("path", vela.string())),
                       data_folder() / "tflite/mlperf_resnet/model.tflite", {}, kAverageScale);
}

TEST(Witnesses, TheFvpSettlesTheAverageAndReleasesContestTheMul) {
  EXPECT_THAT(triage::testimony_on(kAverageScale).in_favour, ::testing::Contains(triage::kFvpWitness));
  EXPECT_TRUE(triage::testimony_on(kMulOverflow).is_contested());
  EXPECT_THAT(triage::describe(triage::Assumptions{kMulOverflow}), HasSubstr("releases contradict each other"));
}

}  // namespace
}  // namespace tosafuzz::test
