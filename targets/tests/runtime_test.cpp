#include "targets/runtime/runtime.h"

#include "compiler/ethosu/compiler.h"
#include "npu_sim/isa/commands.h"
#include "npu_sim/isa/payload.h"
#include "testing/testing.h"
#include "tosa/text.h"

namespace tosafuzz::test {
namespace {

/// A model that adds its input to a variable, and outputs the variable. It is an ADD that writes over its first
/// operand.
npu_sim::Executable counter() {
  const tosa::Graph graph =
      tosa::parse_graph("input %total: i32[2] input %step: i32[2] %next: i32[2] = ADD(%total, %step) output(%next)");
  const npu_sim::Npu& npu = npu_sim::npu_named("ethos-u55-128");
  npu_sim::CompiledModel model = value_or_throw(compiler::compile(graph, npu));
  const npu_sim::ArenaTensor total = model.inputs.front();
  Bytes stream;
  for (npu_sim::Command command : npu_sim::decode_commands(npu_sim::parse_payload(model.payload).commands)) {
    if (npu_sim::Code{command.code} == npu_sim::Code::kOfmBase0) command.data = total.offset;
    append_command(stream, command);
  }
  model.payload = write_payload(npu, stream);
  model.inputs.erase(model.inputs.begin());
  model.outputs = model.variables = {total};
  return executable_of(std::move(model));
}

TEST(Runtime, ACounterKeepsItsTotalUntilItIsReset) {
  const npu_sim::Executable executable = counter();
  targets::Runtime runtime(executable);
  const tosa::TensorType type{tosa::DType::kInt32, {2}};
  const auto add = [&](const Ints& step) {
    const tosa::Tensor input = tosa::Tensor::of(type, step);
    const targets::Runtime::Run run = runtime.invoke(std::array{input.bytes()});
    if (run.error) throw Error(*run.error);
    EXPECT_THAT(run.evidence.hazards, IsEmpty());
    return tosa::Tensor::from_storage(type, run.outputs.at(0)).values();
  };
  EXPECT_THAT(add({1, -300}), ElementsAre(1, -300));
  EXPECT_THAT(add({10, 5}), ElementsAre(11, -295));
  EXPECT_THAT(add({100, 0}), ElementsAre(111, -295));
  runtime.reset();
  EXPECT_THAT(add({7, 8}), ElementsAre(7, 8));
}

TEST(Runtime, DecodesWeightsInItsFirstInvocationAlone) {
  const tosa::Graph graph = tosa::parse_graph(R"(input %x: i8[1,1,2,1]
      %y: i32[1,1,2,2] = CONV2D(%x, i8[2,1,1,1]=[3,-4], i32[2]=0, i8[1]=0, i8[1]=0)
          {pad=[0,0,0,0], stride=[1,1], dilation=[1,1], acc_type=i32}
      output(%y))");
  const npu_sim::Executable executable =
      executable_of(value_or_throw(compiler::compile(graph, npu_sim::npu_named("ethos-u55-128"))));
  targets::Runtime runtime(executable);
  for (const uint8_t x : {1, 5, 9}) {
    const Bytes input{x, 2};
    const Bytes output = runtime.invoke(std::array{ByteView(input)}).outputs.at(0);
    EXPECT_THAT(tosa::Tensor::from_storage({tosa::DType::kInt32, {4}}, output).values(),
                ElementsAre(3 * x, -4 * x, 6, -8));
    EXPECT_EQ(runtime.cache().decodings(), 1);
    runtime.reset();
  }
}

/// The stream of `text`, with each command changed by `change`.
npu_sim::Executable changed(std::string_view text, const std::function<void(npu_sim::Command&)>& change) {
  const npu_sim::Npu& npu = npu_sim::npu_named("ethos-u55-128");
  npu_sim::CompiledModel model = value_or_throw(compiler::compile(tosa::parse_graph(text), npu));
  Bytes stream;
  for (npu_sim::Command command : npu_sim::decode_commands(npu_sim::parse_payload(model.payload).commands)) {
    change(command);
    append_command(stream, command);
  }
  model.payload = write_payload(npu, stream);
  return executable_of(std::move(model));
}

TEST(Runtime, EachInvocationHasTheHazardsAndModesOfTheFirst) {
  using npu_sim::Code;
  const char* text = "input %x: i8[4] const %t: i8[256] = 1 %y: i8[4] = TABLE(%x, %t) output(%y)";
  for (const bool drops_wait : {false, true}) {
    const npu_sim::Executable executable = changed(text, [&](npu_sim::Command& command) {
      if (drops_wait && Code{command.code} == Code::kDmaWait) command.code = static_cast<uint16_t>(Code::kIrq);
    });
    targets::Runtime runtime(executable);
    const Bytes input(4);
    const npu_sim::Evidence first = runtime.invoke(std::array{ByteView(input)}).evidence;
    const npu_sim::Evidence second = runtime.invoke(std::array{ByteView(input)}).evidence;
    EXPECT_EQ(first.hazards.size(), drops_wait ? 1 : 0);
    EXPECT_EQ(second.hazards.size(), first.hazards.size());
    EXPECT_FALSE(first.modes.empty());
    EXPECT_EQ(second.modes, first.modes);
  }
}

TEST(Runtime, FindsAnUnwrittenReadThatOnlyTheSecondInvocationHas) {
  npu_sim::Executable executable = counter();
  npu_sim::CompiledModel& model = executable.npu_models.front();
  const int64_t total = model.variables.front().offset;
  model.scratch_size = 256;
  // At its end, the stream copies bytes that nothing has written over the total.
  using npu_sim::Code;
  Bytes stream;
  for (const npu_sim::Command& command : npu_sim::decode_commands(npu_sim::parse_payload(model.payload).commands)) {
    if (Code{command.code} == Code::kStop) {
      const auto add = [&](Code code, uint16_t parameter, int64_t data = 0) {
        append_command(stream, npu_sim::Command{static_cast<uint16_t>(code), parameter, static_cast<uint32_t>(data)});
      };
      add(Code::kKernelWait, 0);
      add(Code::kDma0SrcRegion, 1), add(Code::kDma0Src, 0, 128), add(Code::kDma0Len, 0, 16);
      add(Code::kDma0DstRegion, 1), add(Code::kDma0Dst, 0, total), add(Code::kDmaStart, 0), add(Code::kDmaWait, 0);
    }
    append_command(stream, command);
  }
  model.payload = write_payload(npu_sim::npu_named("ethos-u55-128"), stream);
  targets::Runtime runtime(executable);
  const Bytes input(8);
  const auto unwritten_reads = [&] {
    return std::ranges::count(runtime.invoke(std::array{ByteView(input)}).evidence.hazards,
                              npu_sim::Rule::kUnwrittenRead, &npu_sim::Hazard::rule);
  };
  EXPECT_EQ(unwritten_reads(), 0);
  EXPECT_EQ(unwritten_reads(), 1);
}

TEST(Runtime, CountsItsInputs) {
  const npu_sim::Executable executable = counter();
  const std::optional<Error> error = targets::Runtime(executable).invoke({}).error;
  EXPECT_THAT(error ? error->message() : "", HasSubstr("has 1 inputs, but 0 are given"));
}

}  // namespace
}  // namespace tosafuzz::test
