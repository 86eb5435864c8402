// The oracle's hot operators, in prepared graphs. Those without multiply-adds count the bytes that they read and write.

#include "bench/graphs.h"
#include "bench/models.h"
#include "bench/suites/suites.h"
#include "oracle/oracle.h"
#include "oracle/prepared.h"

namespace tosafuzz::bench {
namespace {

struct OperatorRow {
  std::string_view name;
  /// The text form, whose output is %y.
  std::string_view text;
};

constexpr auto kOperatorRows = std::to_array<OperatorRow>({
    {"conv2d_1x1", R"(input %x: i8[1,14,14,96] const %any: i8[192,1,1,96] = 0
        %y: i32[1,14,14,192] = CONV2D(%x, %any, i32[192]=7, i8[1]=-3, i8[1]=0)
        {pad=[0,0,0,0], stride=[1,1], dilation=[1,1], acc_type=i32})"},
    {"conv2d_3x3", R"(input %x: i8[1,16,16,32] const %any: i8[32,3,3,32] = 0
        %y: i32[1,16,16,32] = CONV2D(%x, %any, i32[32]=7, i8[1]=-3, i8[1]=0)
        {pad=[1,1,1,1], stride=[1,1], dilation=[1,1], acc_type=i32})"},
    {"conv2d_3x3_rgb", R"(input %x: i8[1,96,96,3] const %any: i8[32,3,3,3] = 0
        %y: i32[1,48,48,32] = CONV2D(%x, %any, i32[32]=7, i8[1]=-3, i8[1]=0)
        {pad=[0,1,0,1], stride=[2,2], dilation=[1,1], acc_type=i32})"},
    {"conv2d_3x3_i16", R"(input %x: i16[1,16,16,32] const %any: i8[32,3,3,32] = 0
        %y: i48[1,16,16,32] = CONV2D(%x, %any, i48[32]=7, i16[1]=0, i8[1]=0)
        {pad=[1,1,1,1], stride=[1,1], dilation=[1,1], acc_type=i48})"},
    {"conv2d_fully_connected", R"(input %x: i8[1,1,1,640] const %any: i8[128,1,1,640] = 0
        %y: i32[1,1,1,128] = CONV2D(%x, %any, i32[128]=7, i8[1]=-3, i8[1]=0)
        {pad=[0,0,0,0], stride=[1,1], dilation=[1,1], acc_type=i32})"},
    {"conv2d_rescale_clamp", R"(input %x: i8[1,28,28,32] const %any: i8[96,1,1,32] = 0
        %a: i32[1,28,28,96] = CONV2D(%x, %any, i32[96]=7, i8[1]=-3, i8[1]=0)
        {pad=[0,0,0,0], stride=[1,1], dilation=[1,1], acc_type=i32}
        %b: i8[1,28,28,96] = RESCALE(%a, i32[96]=1234567890, i8[96]=39, i32[1]=0, i8[1]=-3)
        {scale32=true, rounding_mode=DOUBLE_ROUND, per_channel=true}
        %y: i8[1,28,28,96] = CLAMP(%b) {min_val=-3, max_val=120})"},
    {"conv3d", R"(input %x: i8[1,8,8,8,16] const %any: i8[16,3,3,3,16] = 0
        %y: i32[1,8,8,8,16] = CONV3D(%x, %any, i32[16]=7, i8[1]=-3, i8[1]=0)
        {pad=[1,1,1,1,1,1], stride=[1,1,1], dilation=[1,1,1], acc_type=i32})"},
    {"depthwise_conv2d", R"(input %x: i8[1,28,28,96] const %any: i8[3,3,96,1] = 0
        %y: i32[1,28,28,96] = DEPTHWISE_CONV2D(%x, %any, i32[96]=7, i8[1]=-3, i8[1]=0)
        {pad=[1,1,1,1], stride=[1,1], dilation=[1,1], acc_type=i32})"},
    {"transpose_conv2d", R"(input %x: i8[1,16,16,32] const %any: i8[32,3,3,32] = 0
        %y: i32[1,33,33,32] = TRANSPOSE_CONV2D(%x, %any, i32[32]=7, i8[1]=-3, i8[1]=0)
        {out_pad=[0,0,0,0], stride=[2,2], acc_type=i32})"},
    {"matmul", R"(input %a: i8[1,128,128] input %b: i8[1,128,128]
        %y: i32[1,128,128] = MATMUL(%a, %b, i8[1]=-3, i8[1]=5))"},
    {"matmul_i16", R"(input %a: i16[1,128,128] input %b: i16[1,128,128]
        %y: i48[1,128,128] = MATMUL(%a, %b, i16[1]=0, i16[1]=0))"},
    {"max_pool2d", R"(input %x: i8[1,64,64,32]
        %y: i8[1,32,32,32] = MAX_POOL2D(%x) {kernel=[3,3], stride=[2,2], pad=[0,1,0,1]})"},
    {"avg_pool2d", R"(input %x: i8[1,64,64,32]
        %y: i8[1,32,32,32] = AVG_POOL2D(%x, i8[1]=-3, i8[1]=5) {kernel=[3,3], stride=[2,2], pad=[0,1,0,1], acc_type=i32})"},
    {"rescale", R"(input %x: i8[1,32,32,64]
        %y: i32[1,32,32,64] = RESCALE(%x, i32[1]=1234567890, i8[1]=12, i8[1]=-3, i32[1]=0)
        {scale32=true, rounding_mode=SINGLE_ROUND})"},
    {"rescale_per_channel", R"(input %x: i32[1,32,32,64]
        %y: i8[1,32,32,64] = RESCALE(%x, i32[64]=1234567890, i8[64]=38, i32[1]=0, i8[1]=-3)
        {scale32=true, rounding_mode=DOUBLE_ROUND, per_channel=true})"},
    {"resize_nearest", R"(input %x: i8[1,32,32,16]
        %y: i8[1,64,64,16] = RESIZE(%x, shape[4]=[2,1,2,1], shape[2]=[0,0], shape[2]=[1,1]) {mode=NEAREST})"},
    {"resize_bilinear", R"(input %x: i8[1,32,32,16]
        %y: i32[1,64,64,16] = RESIZE(%x, shape[4]=[4,2,4,2], shape[2]=[-1,-1], shape[2]=[1,1]) {mode=BILINEAR})"},
    {"table", "input %x: i8[65536] const %any: i8[256] = 0 %y: i8[65536] = TABLE(%x, %any)"},
    {"table_i16", "input %x: i16[65536] %y: i32[65536] = TABLE(%x, i16[513]=1234)"},
    {"add", "input %a: i32[1024,64] input %b: i32[1024,64] %y: i32[1024,64] = ADD(%a, %b)"},
    {"add_broadcast", "input %a: i32[1024,64] input %b: i32[1,64] %y: i32[1024,64] = ADD(%a, %b)"},
    {"mul", "input %a: i32[1024,64] input %b: i32[1024,64] %y: i32[1024,64] = MUL(%a, %b, i8[1]=7)"},
    {"shift", "input %x: i32[1024,64] %y: i32[1024,64] = ARITHMETIC_RIGHT_SHIFT(%x, i32[1,1]=3) {round=true}"},
    {"clamp", "input %x: i8[1024,64] %y: i8[1024,64] = CLAMP(%x) {min_val=-3, max_val=120}"},
    {"cast", "input %x: i8[1024,64] %y: i32[1024,64] = CAST(%x)"},
    {"reduce_sum", "input %x: i32[1024,64] %y: i32[1024,1] = REDUCE_SUM(%x) {axis=1}"},
    {"transpose", "input %x: i8[32,32,64] %y: i8[64,32,32] = TRANSPOSE(%x) {perms=[2,0,1]}"},
});

Workload operator_workload(std::string_view text) {
  const Example example = example_of(fmt::format("{} output(%y)", text));
  const oracle::Prepared prepared = value_or_throw(oracle::Prepared::make(example.graph));
  const auto once = [prepared, inputs = example.inputs] { return value_or_throw(prepared.run(inputs)); };
  const std::vector<tosa::Tensor> outputs = once();
  expect_outputs(outputs, value_or_throw(oracle::run(example.graph, example.inputs, oracle::Path::kPlain)));

  size_t bytes = outputs.front().bytes().size();
  for (const tosa::Tensor& input : example.inputs) bytes += input.bytes().size();
  const Amount macs = macs_of(example.graph);
  return {macs.value > 0 ? macs : Amount{static_cast<double>(bytes), "byte"}, once};
}

}  // namespace

void add_operator_benchmarks(std::vector<Benchmark>& list) {
  for (const OperatorRow& row : kOperatorRows) {
    list.push_back({fmt::format("kernels/{}", row.name), [&row] { return operator_workload(row.text); }});
  }
}

}  // namespace tosafuzz::bench
