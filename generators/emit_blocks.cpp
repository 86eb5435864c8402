// The block-scaled operators of the TOSA 1.1 draft.
#include <algorithm>
#include <cmath>

#include "generators/emitters.h"
#include "tosa/floats.h"

namespace tosafuzz::generators {
namespace {

constexpr int64_t kMostBlocks = 48;

ValueId emit_block_matmul(Builder& b, Form form, ValueId x) {
  const Shape left = b.shape(x);
  const Shape right{b.choices.percent(30) ? 1 : left[0], b.choices.between(1, 9), left[2]};
  const ValueId second = b.input_or_constant(b.draw({b.dtype(x), right}, b.range(x)));
  return b.add(form.op, {x, scales_for(b, x), second, scales_for(b, second)}, form.row->out,
               {.block_size = tosa::kBlockSize});
}

}  // namespace

ValueId in_blocks(Builder& b, ValueId x) {
  Shape shape = b.shape(x);
  if (shape.back() % tosa::kBlockSize == 0) return x;
  shape.back() = b.choices.between(1, 3);
  while (element_count(shape) > kMostBlocks) {
    int64_t& largest = *std::ranges::max_element(shape);
    largest /= 2;
  }
  shape.back() *= tosa::kBlockSize;
  return b.input(b.draw({b.dtype(x), shape}, b.range(x)));
}

ValueId scales_for(Builder& b, ValueId data) {
  if (const tosa::Node* cast = b.producer(data); cast != nullptr && cast->op == Op::kCastToBlockScaled) {
    return cast->outputs.back();
  }
  Shape shape = b.shape(data);
  shape.back() /= tosa::kBlockSize;
  const int64_t reach = b.choices.one_of<int64_t>({0, 2, 2, 12});
  std::vector<double> scales = numbers_of(uniform_tensor(b.choices.seed(), {DType::kInt8, shape}, {-reach, reach}));
  for (double& scale : scales) scale = std::exp2(scale);
  if (b.choices.percent(5)) scales[b.choices.below(scales.size())] = NAN;
  return b.input_or_constant(tosa::tensor_of_numbers({DType::kFp8UE8M0, shape}, scales));
}

ValueId emit_block_operator(Builder& b, Form form, ValueId x) {
  if (form.op == Op::kConv2dBlockScaled) return emit_block_convolution(b, form, x);
  x = in_blocks(b, x);
  if (form.op == Op::kMatmulTBlockScaled) return emit_block_matmul(b, form, x);
  const Attributes attributes{.block_size = tosa::kBlockSize};
  if (form.op == Op::kCastFromBlockScaled) return b.add(form.op, {x, scales_for(b, x)}, form.row->out, attributes);
  Shape scales = b.shape(x);
  scales.back() /= tosa::kBlockSize;
  return b.add_node({form.op, {x}, {}, attributes}, {{form.row->out, b.shape(x)}, {DType::kFp8UE8M0, scales}}).front();
}

}  // namespace tosafuzz::generators
