#include <nlohmann/json.hpp>

#include "compiler/ethosu/compiler.h"
#include "npu_sim/containers/tflite.h"
#include "npu_sim/isa/commands.h"
#include "npu_sim/isa/payload.h"
#include "targets/runtime/simulated.h"
#include "testing/testing.h"
#include "tosa/case.h"
#include "triage/confirmation.h"
#include "triage/tests/faulty.h"

namespace tosafuzz::test {
namespace {

using tosa::Graph;
using tosa::Op;
using triage::Location;

/// Checks `test` against a build of another graph.
Location locate_in_build_of(const Graph& other, const triage::TestCase& test) {
  const TempFolder folder;
  const auto model = compiler::compile(value_or_throw(compiler::optimise(other)), npu_sim::npu_named("ethos-u55-128"));
  const auto file = folder.write("m.tflite", as_text(write_compiled_tflite(value_or_throw(model))));
  return triage::judge(*targets::make_precompiled(file), test, kernels::Path::kVector, triage::Depth::kLocation)
      .location;
}

TEST(Locate, NamesTheOperatorCommandAndElement) {
  const auto graph = [](int third) {
    return tosa::parse_graph(fmt::format(R"(input %x: i32[3,4]
        %a: i32[3,4] = ADD(%x, %x) %b: i32[6,4] = CONCAT(%a, %x) {{axis=0}} %c: i32[6,4] = SUB(%b, i32[1,4]=[1,2,{},4])
        %d: i32[6,4] = MAXIMUM(%c, i32[1,1]=-9999) %e: i32[6,4] = ADD(%d, %b) output(%e))",
                                         third));
  };
  const Location location = locate_in_build_of(graph(8), case_from(graph(3)));
  EXPECT_THAT(location.suspects, ElementsAre(triage::OperatorName{"SUB", "c"}));
  EXPECT_THAT(location.command_text, HasSubstr("ELEMENTWISE SUB"));
  const triage::Mismatch mismatch = location.mismatch.value_or(triage::Mismatch{});
  EXPECT_THAT(mismatch.position, ElementsAre(0, 2));
  EXPECT_EQ(std::pair(mismatch.count, mismatch.expected - mismatch.actual), std::pair(int64_t{6}, int64_t{5}));
}

using LocateInModels = WithData;

TEST_F(LocateInModels, EachLayerThatIsChangedIsNamed) {
  const Graph graph = tosa::load_graph(data_folder() / "models/zoo_kws_micronet_m").graph;
  const triage::TestCase test = case_from(graph);
  int named = 0;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    if (info(graph.nodes[i].op).family != tosa::Family::kConvolution) continue;
    Graph changed = graph;
    const tosa::Tensor& bias = graph.constant(graph.nodes[i].inputs[2]);
    Ints values = bias.values();
    for (int64_t& value : values) value += 3000;
    changed.nodes[i].inputs[2] = changed.add_constant(tosa::Tensor::of(bias.type(), values));
    const Location location = locate_in_build_of(changed, test);
    ASSERT_THAT(location.suspects, ::testing::Not(IsEmpty()));
    EXPECT_EQ(location.suspects.front().result, graph.values[graph.nodes[i].output()].name);
    ++named;
  }
  EXPECT_GE(named, 5);
}

TEST(Locate, NamesThePassOfTheBuiltInTarget) {
  const triage::TestCase test = case_from(R"(input %x: i32[200] %a: i32[200] = ABS(%x)
      %r: i32[200] = RESCALE(%a, i32[1]=1073741824, i8[1]=33, i32[1]=0, i32[1]=0) {scale32=true, rounding_mode=DOUBLE_ROUND}
      %y: i32[200] = ADD(%r, %x) output(%y))");
  const Location location = triage::judge_and_confirm(*with_pass<round_only_once>(), test, {}).location;
  EXPECT_EQ(location.step, "pass injected");
  EXPECT_THAT(location.suspects, ElementsAre(triage::OperatorName{"RESCALE", "r"}));
}

TEST(Locate, NamesTheCommandThatCannotRun) {
  const triage::TestCase test = case_from("input %x: i32[4] %y: i32[4] = ADD(%x, %x) output(%y)");
  const npu_sim::Npu& npu = npu_sim::npu_named("ethos-u55-128");
  npu_sim::CompiledModel model = value_or_throw(compiler::compile(test.graph, npu));
  Bytes stream;
  std::optional<uint32_t> operation;
  for (npu_sim::Command command : npu_sim::decode_commands(npu_sim::parse_payload(model.payload).commands)) {
    if (npu_sim::Code{command.code} == npu_sim::Code::kOfmBase0) command.data = 1 << 20;
    if (command.is_operation() && !operation) operation = command.offset;
    append_command(stream, command);
  }
  model.payload = write_payload(npu, stream);
  const TempFolder folder;
  const auto target = targets::make_precompiled(folder.write("m.tflite", as_text(write_compiled_tflite(model))));
  const triage::Outcome outcome = judge(*target, test, kernels::Path::kVector, triage::Depth::kLocation);
  EXPECT_EQ(outcome.kind, triage::Kind::kBadStream);
  EXPECT_EQ(outcome.location.command, operation);
  EXPECT_THAT(outcome.location.command_text, HasSubstr("ELEMENTWISE"));
}

}  // namespace
}  // namespace tosafuzz::test
