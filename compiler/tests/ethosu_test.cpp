// The shape of the streams. Their values are tested through the built-in target, and their blocks against Vela's.

#include "compiler/ethosu/compiler.h"
#include "compiler/optimiser/optimiser.h"
#include "npu_sim/isa/disassembler.h"
#include "npu_sim/isa/payload.h"
#include "testing/testing.h"
#include "tosa/text.h"
#include "tosa/verifier.h"

namespace tosafuzz::test {
namespace {

npu_sim::CompiledModel compile(std::string_view text, std::string_view npu = "ethos-u55-128") {
  const tosa::Graph graph = tosa::parse_graph(text);
  value_or_throw(verify(graph));
  return value_or_throw(compiler::compile(value_or_throw(compiler::optimise(graph)), npu_sim::npu_named(npu)));
}

std::vector<std::string> operations(const npu_sim::CompiledModel& model) {
  std::vector<std::string> lines;
  for (const npu_sim::Command& command : npu_sim::decode_commands(npu_sim::parse_payload(model.payload).commands)) {
    if (command.is_operation()) lines.push_back(npu_sim::disassemble(command, npu_sim::Product::kU65));
  }
  return lines;
}

TEST(Compiler, PadConvolutionRescaleAndClampAreOneOperationOnEveryNpu) {
  for (const npu_sim::Npu& npu : npu_sim::all_npus().first(6)) {
    EXPECT_THAT(operations(compile(R"(input %x: i8[1,8,8,4]
        %p: i8[1,10,10,4] = PAD(%x, shape[8]=[0,0,1,1,1,1,0,0], i8[1]=-3)
        %c: i32[1,8,8,40] = CONV2D(%p, i8[40,3,3,4]=2, i32[40]=1, i8[1]=-3, i8[1]=0) {pad=[0,0,0,0], stride=[1,1], dilation=[1,1], acc_type=i32}
        %r: i8[1,8,8,40] = RESCALE(%c, i32[40]=1234567890, i8[40]=37, i32[1]=0, i8[1]=1) {scale32=true, rounding_mode=DOUBLE_ROUND, per_channel=true}
        %y: i8[1,8,8,40] = CLAMP(%r) {min_val=1, max_val=100}
        output(%y))",
                                   npu.name)),
                ElementsAre("CONV", "STOP 65535"))
        << npu.name;
  }
}

TEST(Compiler, ATableIsLoadedBetweenWaitsAndAgainAfterAnOperationWithout) {
  EXPECT_THAT(operations(compile(R"(input %x: i8[4]   const %t: i8[256] = 1   const %u: i8[256] = 2
        %a: i8[4] = TABLE(%x, %t)   %b: i8[4] = TABLE(%a, %t)   %c: i8[4] = TABLE(%b, %u)
        %d: i8[4] = CLAMP(%c) {min_val=0, max_val=1}   %y: i8[4] = TABLE(%d, %u)   output(%y))",
                                 "ethos-u55-32")),
              ElementsAre("DMA_START", "DMA_WAIT 0", "POOL AVERAGE", "POOL AVERAGE", "KERNEL_WAIT 0", "DMA_START",
                          "DMA_WAIT 0", "POOL AVERAGE", "POOL AVERAGE", "KERNEL_WAIT 0", "DMA_START", "DMA_WAIT 0",
                          "POOL AVERAGE", "STOP 65535"));
}

TEST(Compiler, AChainNeedsOnlyTwoBuffersAndAReshapeNone) {
  std::string text = "input %t0: i32[10,10]";
  for (int i = 0; i < 10; ++i) text += fmt::format(" %t{}: i32[10,10] = ADD(%t{}, i32[1,1]=1)", i + 1, i);
  const npu_sim::CompiledModel model = compile(text + " %y: i32[100] = RESHAPE(%t10, shape[1]=100) output(%y)");
  EXPECT_EQ(model.scratch_size, 2 * 400);
  EXPECT_EQ(operations(model).size(), 10 + 1);
}

TEST(Compiler, ThousandsOfInputsAndOutputsEachHaveAPlaceOfTheirOwn) {
  constexpr int kCount = 5000;
  std::string inputs, nodes, outputs;
  for (int i = 0; i < kCount; ++i) {
    inputs += fmt::format("input %x{}: i8[{}] ", i, 1 + i % 50);
    nodes += fmt::format("%y{0}: i8[{1}] = CLAMP(%x{0}) {{min_val=0, max_val=1}} ", i, 1 + i % 50);
    outputs += fmt::format("{}%y{}", i == 0 ? "" : ", ", i);
  }
  const npu_sim::CompiledModel model = compile(inputs + nodes + "output(" + outputs + ")");
  for (std::vector<npu_sim::ArenaTensor> ends : {model.inputs, model.outputs}) {
    ASSERT_EQ(ends.size(), kCount);
    std::ranges::sort(ends, {}, &npu_sim::ArenaTensor::offset);
    for (int i = 1; i < kCount; ++i) ASSERT_LE(ends[i - 1].offset + ends[i - 1].bytes(), ends[i].offset);
    EXPECT_LE(ends.back().offset + ends.back().bytes(), model.scratch_size);
  }
  // An output takes the room of inputs that have been read. Apart, they would need 33 bytes each, and so 330,000.
  EXPECT_LT(model.scratch_size, 200000);
}

TEST(Compiler, GivesAReasonForEachRefusal) {
  EXPECT_FAILS(
      kUnsupported, "cannot compile ABS %a: an operator that the compiler does not take; TABLE %y: a type that",
      compile("input %x: i32[] input %z: i16[] %a: i32[] = ABS(%x) %y: i32[] = TABLE(%z, i16[513]=0) output(%a, %y)"));
  EXPECT_FAILS(kUnsupported, "a stride above 3",
               compile("input %x: i8[1,5,1,1] %y: i8[1,2,1,1] = MAX_POOL2D(%x) {kernel=[1,1], stride=[4,1], "
                       "pad=[0,0,0,0]} output(%y)"));
  EXPECT_FAILS(kUnsupported, "a padded average beyond 8x8", compile(R"(input %x: i8[1,8,1,1]
      %y: i8[1,1,1,1] = AVG_POOL2D(%x, i8[1]=0, i8[1]=0) {kernel=[9,1], stride=[1,1], pad=[1,0,0,0], acc_type=i32} output(%y))"));
  EXPECT_FAILS(kUnsupported, "%x: a graph input or output that is not", compile("input %x: bool[] output(%x)"));
  EXPECT_FAILS(kUnsupported, "Ethos-U85", compile("input %x: i8[] output(%x)", "ethos-u85-256"));
}

TEST(Compiler, RefusesInt16ConvolutionsThatTheAccumulatorsCannotHold) {
  const auto convolution = [](int64_t bias, int64_t kernel, std::string_view outputs) {
    return compile(fmt::format(R"(input %x: i16[1,1,{0},65536]
        %c: i48[1,1,1,1] = CONV2D(%x, i8[1,1,{0},65536]=-128, i48[1]={1}, i16[1]=0, i8[1]=0) {{pad=[0,0,0,0], stride=[1,1], dilation=[1,1], acc_type=i48}}
        %y: i16[1,1,1,1] = RESCALE(%c, i16[1]=1, i8[1]=30, i48[1]=0, i16[1]=0) {{rounding_mode=SINGLE_ROUND}} output({2}))",
                               kernel, bias, outputs));
  };
  EXPECT_THAT(operations(convolution(-(int64_t{1} << 39), 1, "%y")), ElementsAre("CONV", "STOP 65535"));
  EXPECT_FAILS(kUnsupported, "a bias beyond 40 bits", convolution(int64_t{1} << 39, 1, "%y"));
  EXPECT_FAILS(kUnsupported, "sums that may exceed 40 bits", convolution(0, 2, "%y"));
  EXPECT_FAILS(kUnsupported, "an int48 result", convolution(0, 1, "%y, %c"));
}

}  // namespace
}  // namespace tosafuzz::test
