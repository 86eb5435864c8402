// How the simulator's time and memory grow with the tensors of each kind of operation, as Vela builds it.

#include "bench/comparisons/comparisons.h"
#include "bench/graphs.h"
#include "bench/machine.h"
#include "bench/models.h"
#include "bench/peers/vela.h"
#include "formats/file.h"
#include "oracle/oracle.h"
#include "targets/runtime/runtime.h"
#include "tosa/serializer/serializer.h"
#include "tosa/text.h"

namespace tosafuzz::bench {
namespace {

/// A graph from %x to %y, in which {0} is the height, {1} twice that, and {2} the attributes of a RESCALE.
struct Operation {
  std::string_view name;
  std::string_view text;
};

constexpr std::array<Operation, 8> kOperations{{
    {"convolution", R"(input %x: i8[1,{0},128,32] const %any: i8[32,3,3,32] = 0
       %s: i32[1,{0},128,32] = CONV2D(%x, %any, i32[32]=0, i8[1]=-3, i8[1]=0)
           {{pad=[1,1,1,1], stride=[1,1], dilation=[1,1], acc_type=i32}}
       %y: i8[1,{0},128,32] = RESCALE(%s, i32[1]=1234567890, i8[1]=41, i32[1]=0, i8[1]=3) {2})"},
    {"depthwise", R"(input %x: i8[1,{0},128,32] const %any: i8[3,3,32,1] = 0
       %y: i32[1,{0},128,32] = DEPTHWISE_CONV2D(%x, %any, i32[32]=0, i8[1]=-3, i8[1]=0)
           {{pad=[1,1,1,1], stride=[1,1], dilation=[1,1], acc_type=i32}})"},
    {"pool", R"(input %x: i8[1,{0},128,32]
       %y: i8[1,{0},128,32] = MAX_POOL2D(%x) {{kernel=[3,3], stride=[1,1], pad=[1,1,1,1]}})"},
    {"elementwise", R"(input %x: i8[1,{0},128,32] input %other: i8[1,{0},128,32]
       %a: i32[1,{0},128,32] = RESCALE(%x, i32[1]=1073741824, i8[1]=11, i8[1]=5, i32[1]=0) {2}
       %b: i32[1,{0},128,32] = RESCALE(%other, i32[1]=1073741824, i8[1]=12, i8[1]=0, i32[1]=0) {2}
       %s: i32[1,{0},128,32] = SUB(%a, %b)
       %y: i8[1,{0},128,32] = RESCALE(%s, i32[1]=1234567890, i8[1]=50, i32[1]=0, i8[1]=3) {2})"},
    {"add", R"(input %x: i32[1,{0},128,32] input %other: i32[1,{0},1,32] %y: i32[1,{0},128,32] = ADD(%x, %other))"},
    {"table", R"(input %x: i8[1,{0},128,32] const %any: i8[256] = 0 %y: i8[1,{0},128,32] = TABLE(%x, %any))"},
    {"transpose", R"(input %x: i8[1,{0},128,32] %y: i8[1,128,{0},32] = TRANSPOSE(%x) {{perms=[0,2,1,3]}})"},
    {"resize", R"(input %x: i8[1,{0},64,32]
       %y: i8[1,{1},128,32] = RESIZE(%x, shape[4]=[4,2,4,2], shape[2]=[-1,-1], shape[2]=[1,1]) {{mode=NEAREST}})"},
}};

constexpr int64_t kHeight = 128;

std::string text_of(const Operation& operation, int64_t height) {
  return fmt::format(fmt::runtime(operation.text), height, 2 * height, "{scale32=true, rounding_mode=DOUBLE_ROUND}") +
         " output(%y)";
}

Bytes build_of(Round& round, VelaCommand& vela, const Operation& operation, std::string_view npu, int64_t height) {
  return round.kept(fmt::format("{}-{}-{}.tflite", operation.name, npu, height), [&] {
    return vela.compile(tosa::serialize(example_of(text_of(operation, height)).graph), npu).model;
  });
}

Contender simulating(Bytes build, Example example) {
  const std::vector<tosa::Tensor> expected = value_or_throw(oracle::run(example.graph, example.inputs));
  const auto simulate = [build = std::move(build), inputs = std::move(example.inputs)] {
    const npu_sim::Executable executable = npu_sim::read_executable(build);
    targets::Runtime::Run run = targets::Runtime(executable).invoke(bytes_of(inputs));
    if (run.error) throw Error(*run.error);
    if (executable.npu_models.empty() || !executable.host.layers.empty()) fail(kWrongResult, "Vela left it to the CPU");
    return std::move(run.outputs);
  };
  expect_outputs("the simulator", simulate(), expected);
  return in_this_process(simulate);
}

/// Calls measure(name, vela, operation, NPU) for each pair.
template <class Measure>
void for_each_operation(Round& round, std::string_view group, const Measure& measure) {
  std::optional<VelaCommand> vela;
  for (const std::string_view npu : kBenchNpus) {
    for (const Operation& operation : kOperations) {
      const std::string name = fmt::format("scaling/{}/{}/{}", group, npu, operation.name);
      round.measure(name,
                    [&] { measure(name, vela ? *vela : vela.emplace(round.plan.velas.front()), operation, npu); });
    }
  }
}

}  // namespace

void measure_operations(Round& round) {
  for_each_operation(
      round, "time", [&](const std::string& name, VelaCommand& vela, const Operation& operation, std::string_view npu) {
        const auto at = [&](int64_t height) {
          return simulating(build_of(round, vela, operation, npu, height), example_of(text_of(operation, height)));
        };
        const std::vector<double> seconds = take_turns({at(kHeight), at(10 * kHeight)}, round.plan.quick);
        round.add_comparison(name, seconds[1] / seconds[0], "times the time for ten times the elements",
                             {.at_most = 11});
      });
}

void measure_memory_of_operations(Round& round) {
  for_each_operation(
      round, "memory",
      [&](const std::string& name, VelaCommand& vela, const Operation& operation, std::string_view npu) {
        const auto peak_at = [&](int64_t height) {
          const std::string file = round.plan.scratch / "operation.tflite";
          formats::write_file(file, build_of(round, vela, operation, npu, height));
          return static_cast<double>(
              peak_memory_of({own_folder() / "tosafuzz", "sim", file, "--out", round.plan.scratch / "operation"}));
        };
        const tosa::Graph graph = tosa::parse_graph(text_of(operation, 10 * kHeight));
        int64_t bytes = graph.type(graph.outputs.front()).storage_bytes();
        for (const tosa::ValueId id : graph.inputs) bytes += graph.type(id).storage_bytes();
        const double fixed = peak_at(2);
        round.add_comparison(name, (peak_at(10 * kHeight) - fixed) / static_cast<double>(bytes),
                             "times the bytes of the inputs and outputs, beyond a tiny model's memory", {.at_most = 3});
      });
}

}  // namespace tosafuzz::bench
