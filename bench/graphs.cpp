#include "bench/graphs.h"

#include "formats/error.h"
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

}  // namespace tosafuzz::bench
