// The vela target with stand-ins for Vela, which misbehave on purpose. The tool tests use the real one.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ranges>
#include <set>

#include "compiler/ethosu/compiler.h"
#include "npu_sim/containers/tflite.h"
#include "targets/target.h"
#include "targets/workers.h"
#include "testing/testing.h"
#include "tosa/text.h"

namespace tosafuzz::test {
namespace {

namespace fs = std::filesystem;
using targets::Execution;
using tosa::Tensor;

class StandIn : public ::testing::Test {
 protected:
  /// A worker that is killed cannot remove its temporary files, so keep those in here.
  void SetUp() override { setenv("TMPDIR", folder_.path().c_str(), 1); }
  void TearDown() override { unsetenv("TMPDIR"); }

  /// A shell script. It can `succeed`, and finds a folder for notes in $here.
  targets::TargetPtr vela(std::string_view script, std::string_view keys = "") const {
    folder_.write("model.tflite", as_text(write_compiled_tflite(model_)));
    const fs::path program = folder_.write("my vela", fmt::format(R"(#!/bin/sh
here=$(dirname "$0"); echo "$*" >"$here/arguments"; for last; do :; done
succeed() {{ cp "$here/model.tflite" "${{last%.tosa}}_vela.tflite"; }}
{}
)",
                                                                  script));
    fs::permissions(program, fs::perms::owner_all);
    return targets::make_target(fmt::format("vela:path={}{}", program.string(), keys));
  }

  Execution run(const targets::TargetPtr& target) const { return value_or_throw(target->run({graph_, inputs_})); }

  /// Runs three cases in one pool, and gives "ok" or the error for each.
  std::vector<std::string> run_three(const targets::TargetPtr& target, const targets::WorkerLimits& limits = {}) const {
    std::vector<std::string> results;
    run_in_workers({.wanted = [](uint64_t task) { return task < 3; },
                    .work =
                        [&](uint64_t) {
                          const Result<Execution> execution = target->run({graph_, inputs_});
                          return execution ? std::string("ok") : execution.error().message();
                        },
                    .done = [&](uint64_t, const targets::Reply& reply) { results.push_back(reply.text); }},
                   1, limits);
    return results;
  }

  bool grandchild_lives() const { return kill(std::stoi(read_text(folder_ / "grandchild")), 0) == 0; }

  TempFolder folder_;
  tosa::Graph graph_ = tosa::parse_graph(R"(input %a: i32[1] input %b: i32[1]
      %difference: i32[1] = SUB(%a, %b)   %sum: i32[1] = ADD(%a, %b)   output(%difference, %sum))");
  std::vector<Tensor> inputs_{Tensor::filled({tosa::DType::kInt32, {1}}, 7),
                              Tensor::filled({tosa::DType::kInt32, {1}}, 2)};
  npu_sim::CompiledModel model_ = value_or_throw(compiler::compile(graph_, npu_sim::npu_named("ethos-u55-256")));
};

TEST_F(StandIn, GetsOnlyTheOptionsThatAreSet) {
  EXPECT_EQ(run(vela("succeed")).outputs.at(0)[0], 5);
  EXPECT_THAT(read_text(folder_ / "arguments"),
              ::testing::StartsWith("--accelerator-config ethos-u55-256 --output-dir"));
  run(vela("succeed", ",npu=ethos-u65-512,memory=Sram_Only,optimise=Size,arena=77"));
  EXPECT_THAT(
      read_text(folder_ / "arguments"),
      ::testing::StartsWith("--accelerator-config ethos-u65-512 --config Arm/vela.ini --system-config "
                            "Ethos_U65_Client_Server --memory-mode Sram_Only --optimise Size --arena-cache-size 77 "));
}

TEST_F(StandIn, EachWayOfGivingNoModelHasItsKind) {
  EXPECT_FAILS(
      kUnsupported, "refuses",
      run(vela("echo 'RuntimeError: Non-passthrough operation (Abs) could not run on NPU'; echo late; exit 1")));
  EXPECT_FAILS(kInternal, "gave up: RuntimeError: Failed to find block",
               run(vela("echo 'RuntimeError: Failed to find block'; exit 1")));
  EXPECT_FAILS(kUnsupported, "refuses",
               run(vela("echo 'RuntimeError: Non-passthrough operation could not run on NPU.'; exit 1")));
  EXPECT_FAILS(kUnsupported, "refuses",
               run(vela("echo 'RuntimeError: TOSA builder error: Failed to create RFFT2D operation'; exit 1")));
  EXPECT_FAILS(kUnsupported, "cannot start", run(vela("no-such-python")));
  EXPECT_FAILS(kUnsupported, "cannot start", run(vela("echo 'ModuleNotFoundError: ethosu'; exit 1")));
  EXPECT_FAILS(kInternal, "gave up", run(vela("echo 'TypeError: unsupported operand'; exit 1")));
  EXPECT_FAILS(kInternal, "status 3, and printed nothing", run(vela("exit 3")));
  EXPECT_FAILS(kInternal, "wrote no model", run(vela("")));
  EXPECT_FAILS(kInternal, "cannot be read", run(vela("echo rubbish >\"$here/model.tflite\"; succeed")));
  EXPECT_FAILS(kCrash, "died of SIGSEGV", run(vela("kill -SEGV $$")));
  EXPECT_FAILS(kCrash, "SIGABRT: free(): invalid pointer", run(vela("echo 'free(): invalid pointer'; kill -ABRT $$")));
  EXPECT_FAILS(kCrash, "out of memory", run(vela("echo MemoryError; exit 1")));
}

TEST_F(StandIn, AnEarlierModelIsNeverTakenForTheNextOne) {
  const targets::TargetPtr target = vela("if mkdir \"$here/once\"; then succeed; fi");
  run(target);
  EXPECT_FAILS(kInternal, "wrote no model", run(target));
}

TEST_F(StandIn, EndsAreMatchedByNameOrElseByOrder) {
  std::ranges::reverse(model_.inputs);
  std::ranges::reverse(model_.outputs);
  EXPECT_EQ(run(vela("succeed")).outputs.at(0)[0], 5);
  model_.inputs[0].name = model_.outputs[0].name = "other";
  EXPECT_EQ(run(vela("succeed")).outputs.at(1)[0], -5);
}

TEST_F(StandIn, AMissingOutputIsLostAndAMissingInputIsNoted) {
  const npu_sim::CompiledModel whole = model_;
  model_.inputs[1].offset = -1;
  EXPECT_THAT(run(vela("succeed")).dropped_inputs, ElementsAre(1));
  model_.inputs.erase(model_.inputs.begin());
  EXPECT_THAT(run(vela("succeed")).dropped_inputs, ElementsAre(0, 1));
  model_ = whole;
  model_.outputs[1].offset = -1;
  EXPECT_FAILS(kLostIo, "output 1 (%sum) has neither a place nor a value", run(vela("succeed")));
  model_.outputs[1].shape = {2};
  EXPECT_FAILS(kLostIo, "output 1 is i32[1] in the graph, but int32[2]", run(vela("succeed")));
  model_.outputs.pop_back();
  EXPECT_FAILS(kLostIo, "output 1 (%sum) is missing", run(vela("succeed")));
}

constexpr std::string_view kStartsAGrandchild =
    R"(if mkdir "$here/once"; then (trap '' TERM; exec sleep 600) & echo $! >"$here/grandchild"; )";

TEST_F(StandIn, AHangCostsOneCaseAndLeavesNoProcess) {
  const targets::TargetPtr target = vela(fmt::format("{} wait; fi; succeed", kStartsAGrandchild), ",timeout=2");
  // Vela's own time does not count against the worker's.
  EXPECT_THAT(run_three(target, {.time_per_task = std::chrono::milliseconds(1500)}),
              ElementsAre("Vela gave no result in 2 s", "ok", "ok"));
  EXPECT_FALSE(grandchild_lives());
}

TEST_F(StandIn, AKilledWorkerCostsOneCaseAndLeavesNoProcess) {
  EXPECT_THAT(run_three(vela(fmt::format("{} kill -KILL $PPID; wait; fi; succeed", kStartsAGrandchild))),
              ElementsAre("the worker died of SIGKILL", "ok", "ok"));
  EXPECT_FALSE(grandchild_lives());
}

TEST_F(StandIn, AKilledCampaignLeavesNoProcess) {
  const targets::TargetPtr target =
      vela(fmt::format("{} kill -KILL $(cat \"$here/campaign\"); wait; fi", kStartsAGrandchild));
  targets::run_in_fresh_worker([] { return ""; }, {});  // This process now inherits the orphans.
  if (fork() == 0) {
    folder_.write("campaign", std::to_string(getpid()));
    run_three(target);
    _exit(0);
  }
  while (wait(nullptr) > 0) {
  }
  EXPECT_FALSE(grandchild_lives());
}

#ifndef TOSAFUZZ_SANITIZE
TEST_F(StandIn, EatingMemoryCostsOneCase) {
  const targets::TargetPtr target = vela(R"(if mkdir "$here/once"; then exec tail /dev/zero; fi; succeed)");
  EXPECT_THAT(run_three(target, {.memory = 256 << 20}), ElementsAre("Vela ran out of memory", "ok", "ok"));
}
#endif

TEST_F(StandIn, WhatIsOpenIsDrawnAndRecorded) {
  generators::SeededChoices choices(0);
  const targets::TargetPtr open = vela("");
  std::set<std::string> pairs;
  for (int i = 0; i < 1000; ++i) {
    const std::string name = open->draw_options(choices)->name();
    for (const auto pair : std::views::split(std::string_view(name).substr(5), ',')) {
      pairs.emplace(std::string_view(pair));
    }
    if (i < 20) {
      EXPECT_EQ(targets::make_target(name)->draw_options(choices)->name(), name);
    }
  }
  EXPECT_EQ(pairs.size(), 11 + 11 + 6 + 2 + 6 + 1);  // NPUs, systems, memory modes, goals, arenas and the path.
  for (int i = 0; i < 20; ++i) {
    EXPECT_THAT(vela("", ",memory=Dedicated_Sram")->draw_options(choices)->name(), ::testing::Not(HasSubstr("55-")));
  }
}

TEST_F(StandIn, MistakesAreNamed) {
  EXPECT_FAILS(kBadInput, "unknown memory 'Shared'; the names are Dedicated_Sram_384KB, Shared_Sram",
               vela("", ",memory=Shared"));
  EXPECT_FAILS(kBadInput, "Dedicated_Sram needs a system with DRAM",
               vela("", ",npu=ethos-u55-32,memory=Dedicated_Sram"));
  EXPECT_FAILS(kBadInput, "arena needs a whole number", vela("", ",arena=1k"));
  EXPECT_FAILS(kBadInput, "unknown key 'optimize'", vela("", ",optimize=Size"));
  fs::permissions(folder_.write("moved", "#!/no/such/python3\n"), fs::perms::owner_all);
  EXPECT_FAILS(kBadInput, "its interpreter is gone", targets::make_target("vela:path=" + (folder_ / "moved").string()));
  EXPECT_FAILS(kBadInput, "/no/such is not a program", targets::make_target("vela:path=/no/such"));
}

}  // namespace
}  // namespace tosafuzz::test
