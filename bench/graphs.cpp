#include "bench/graphs.h"

#include <cmath>

#include "formats/error.h"
#include "tosa/floats.h"
#include "tosa/text.h"

namespace tosafuzz::bench {

tosa::Tensor random_tensor(const tosa::TensorType& type, formats::Noise& noise) {
  const tosa::DTypeInfo& element = info(type.dtype);
  const tosa::DTypeInfo& range = type.dtype == tosa::DType::kInt32 ? info(tosa::DType::kInt16) : element;
  const uint64_t count = static_cast<uint64_t>(range.max) - range.min + 1;  // 0 stands for all of 64 bits.
  // Without the top bit of its exponent, a float is neither infinite nor a NaN.
  const uint64_t cleared = element.is_float ? uint64_t{1} << (element.bits - 2) : 0;
  tosa::TensorBuffer buffer(type);
  for (int64_t i = 0; i < buffer.size(); ++i) {
    buffer.set(i, static_cast<int64_t>((count == 0 ? noise.next() : noise.below(count) + range.min) & ~cleared));
  }
  return std::move(buffer).finish();
}

Example example_of(std::string_view text) {
  Example example{tosa::parse_graph(text)};
  formats::Noise noise(1);
  for (tosa::Value& value : example.graph.values) {
    if (value.constant && value.name.starts_with("any")) value.constant = random_tensor(value.type, noise);
  }
  for (const tosa::ValueId id : example.graph.inputs) {
    example.inputs.push_back(random_tensor(example.graph.type(id), noise));
  }
  return example;
}

Example layered_example(int layers, int64_t height, int64_t width) {
  const std::string shape = fmt::format("[1,{},{},16]", height, width);
  std::string text = fmt::format("input %x0: i8{}", shape);
  for (int i = 0; i < layers; ++i) {
    text += fmt::format(R"(
        const %any_weights{1}: i8[16,3,3,16] = 0
        const %any_bias{1}: i32[16] = 0
        %sums{1}: i32{0} = CONV2D(%x{1}, %any_weights{1}, %any_bias{1}, i8[1]=-3, i8[1]=0)
            {{pad=[1,1,1,1], stride=[1,1], dilation=[1,1], acc_type=i32}}
        %scaled{1}: i8{0} = RESCALE(%sums{1}, i32[1]=1234567890, i8[1]=40, i32[1]=0, i8[1]=-3)
            {{scale32=true, rounding_mode=DOUBLE_ROUND}}
        %clamped{1}: i8{0} = CLAMP(%scaled{1}) {{min_val=-100, max_val=120}}
        %x{2}: i8{0} = MAX_POOL2D(%clamped{1}) {{kernel=[2,2], stride=[1,1], pad=[0,1,0,1]}})",
                        shape, i, i + 1);
  }
  return example_of(text + fmt::format(" output(%x{})", layers));
}

Example float_mobilenet() {
  std::string text = "input %x0: fp32[1,224,224,3]";
  int last = 0;
  int64_t side = 224, depth = 3;
  const auto add = [&](const std::string& call) {
    text += fmt::format("\n%x{}: fp32[1,{},{},{}] = {}", last + 1, side, side, depth, call);
    ++last;
  };
  const auto convolve = [&](int64_t channels, int64_t kernel, int64_t stride, bool is_depthwise, bool has_relu6) {
    const Shape weights = is_depthwise ? Shape{kernel, kernel, depth, 1} : Shape{channels, kernel, kernel, depth};
    text += fmt::format("\nconst %any_{0}_of_{1}: fp32{2} = 0\nconst %any_{0}_bias_of_1000: fp32[{3}] = 0", last,
                        element_count(weights) / channels, format_list(weights), channels);
    const std::string call = fmt::format(
        "{0}(%x{1}, %any_{1}_of_{2}, %any_{1}_bias_of_1000, fp32[1]=0, fp32[1]=0) "
        "{{pad=[{3},{4},{3},{4}], stride=[{5},{5}], dilation=[1,1], acc_type=fp32}}",
        is_depthwise ? "DEPTHWISE_CONV2D" : "CONV2D", last, element_count(weights) / channels,
        stride == 1 ? kernel / 2 : 0, kernel / 2, stride);
    side /= stride;
    depth = channels;
    add(call);
    if (has_relu6) add(fmt::format("CLAMP(%x{}) {{min_val=0, max_val=6, nan_mode=PROPAGATE}}", last));
  };
  convolve(32, 3, 2, false, true);
  // Each group of blocks: the expansion, the channels, how many, and the first one's stride.
  constexpr std::array<std::array<int64_t, 4>, 7> kGroups{
      {{1, 16, 1, 1}, {6, 24, 2, 2}, {6, 32, 3, 2}, {6, 64, 4, 2}, {6, 96, 3, 1}, {6, 160, 3, 2}, {6, 320, 1, 1}}};
  for (const auto [expansion, channels, count, stride] : kGroups) {
    for (int64_t i = 0; i < count; ++i) {
      const int start = last;
      if (expansion > 1) convolve(expansion * depth, 1, 1, false, true);
      convolve(depth, 3, i == 0 ? stride : 1, true, true);
      convolve(channels, 1, 1, false, false);
      if (i > 0) add(fmt::format("ADD(%x{}, %x{})", start, last));
    }
  }
  convolve(1280, 1, 1, false, true);
  side = 1;
  add(fmt::format("AVG_POOL2D(%x{}, fp32[1]=0, fp32[1]=0) {{kernel=[7,7], stride=[1,1], pad=[0,0,0,0], acc_type=fp32}}",
                  last));
  convolve(1000, 1, 1, false, false);

  Example example{tosa::parse_graph(text + fmt::format(" output(%x{})", last))};
  formats::Noise noise(1);
  const auto drawn = [&](const tosa::TensorType& type, double most) {
    std::vector<double> numbers(type.size());
    for (double& number : numbers) number = most * (static_cast<double>(noise.next() >> 11) * 0x1p-52 - 1);
    return tensor_of_numbers(type, numbers);
  };
  // A name ends with the length of the sum that the weights go into.
  for (tosa::Value& value : example.graph.values) {
    if (!value.name.starts_with("any")) continue;
    value.constant = drawn(value.type, std::sqrt(4 / std::stod(value.name.substr(value.name.rfind('_') + 1))));
  }
  example.inputs = {drawn(example.graph.type(example.graph.inputs.front()), 1)};
  return example;
}

}  // namespace tosafuzz::bench
