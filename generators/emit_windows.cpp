#include <algorithm>

#include "generators/emitters.h"
#include "generators/shapes.h"
#include "tosa/window.h"

namespace tosafuzz::generators {
namespace {

using tosa::WindowAxis;

bool is_extreme(Builder& b) { return b.choices.percent(b.style.extreme_windows); }

int64_t draw_kernel(Builder& b) {
  // The NPU cuts kernels above 8 into parts, and a compiler those above 64.
  if (is_extreme(b)) return b.choices.one_of<int64_t>({8, 9, 9, 16, 17, 33, 64, 65, 129, 257});
  return b.choices.percent(10) ? b.choices.between(5, 10) : b.choices.one_of<int64_t>({1, 1, 2, 3, 3, 3, 4});
}

int64_t draw_stride(Builder& b) {
  const int64_t stride = is_extreme(b)           ? b.choices.between(4, 9)
                         : b.choices.percent(35) ? b.choices.one_of<int64_t>({2, 2, 2, 3, 3, 4, 5})
                                                 : 1;
  return std::min(stride, b.support.max_stride);
}

/// Adjusts the padding, or else the stride, so that the steps end exactly at the far edge, as TOSA demands.
void make_exact(WindowAxis& axis, int64_t max_pad) {
  axis.pad_after = std::max(axis.pad_after, axis.extent() - axis.input - axis.pad_before);
  const int64_t excess = (axis.input + axis.pad_before + axis.pad_after - axis.extent()) % axis.stride;
  if (excess <= axis.pad_after) {
    axis.pad_after -= excess;
  } else if (axis.pad_after + axis.stride - excess <= max_pad) {
    axis.pad_after += axis.stride - excess;
  } else {
    axis.stride = 1;
  }
}

void draw_padding(Choices& choices, WindowAxis& axis, int64_t max_pad) {
  if (choices.percent(40)) {
    axis.pad_before = (axis.extent() - 1) / 2;
    axis.pad_after = axis.extent() / 2;
  } else if (choices.percent(50)) {
    axis.pad_before = choices.between(0, max_pad);
    axis.pad_after = choices.between(0, max_pad);
  }
  make_exact(axis, max_pad);
}

WindowAxis draw_convolution_axis(Builder& b, Op op, int64_t input, int64_t kernel) {
  Choices& choices = b.choices;
  WindowAxis axis{.input = input, .kernel = kernel, .stride = draw_stride(b)};
  if (op == Op::kTransposeConv2d) {
    axis.stride = std::min(axis.stride, axis.kernel + 1);
    axis.pad_before = choices.percent(50) ? choices.between(1 - axis.kernel, 2) : 0;
    axis.pad_after = choices.percent(50) ? choices.between(1 - axis.kernel, 2) : 0;
    axis.pad_after = std::max(axis.pad_after, 1 - (input - 1) * axis.stride - axis.pad_before - axis.kernel);
    return axis;
  }
  if (choices.percent(25)) axis.dilation = choices.one_of<int64_t>({2, 2, 2, 3, 4});
  if (is_extreme(b) && kernel < 8) {
    axis.dilation = choices.percent(30) ? std::min<int64_t>(input, 20) + 1 : choices.between(3, 7);
  }
  draw_padding(choices, axis, axis.extent() + (is_extreme(b) ? 3 : choices.percent(8) ? 1 : -1));
  return axis;
}

void append_axis(Attributes& attributes, const WindowAxis& axis) {
  attributes.stride.push_back(axis.stride);
  attributes.pad.insert(attributes.pad.end(), {axis.pad_before, axis.pad_after});
}

/// A PAD that can be folded into the convolution after it, or that just misses.
ValueId pad_before_convolution(Builder& b, ValueId x, int64_t zero_point) {
  Shape padding(2 * b.shape(x).size());
  for (size_t i = 2; i + 2 < padding.size(); ++i) padding[i] = b.choices.between(0, 2);
  if (b.choices.percent(10)) padding[b.choices.below(padding.size())] += 1;
  const int64_t value = b.choices.percent(20) ? zero_point ^ 1 : zero_point;
  return b.add(Op::kPad, {x, b.shape_constant(padding), b.single(b.dtype(x), value)}, b.dtype(x));
}

ValueId parameter(Builder& b, Op op, Tensor value) {
  const bool may_vary = std::ranges::count(b.support.constant_weights, op) == 0;
  return may_vary && b.choices.percent(10 + b.style.extreme_windows / 2) ? b.input(std::move(value))
                                                                         : b.constant(std::move(value));
}

/// The weights of an earlier convolution, if some fit.
std::optional<ValueId> shared_weights(Builder& b, Form form, const Shape& input) {
  const size_t channel_axis = form.op == Op::kDepthwiseConv2d ? 2 : input.size() - 1;
  return b.pick_constant([&](ValueId id) {
    if (b.dtype(id) != form.row->weight || b.rank(id) != std::ssize(input)) return false;
    const Shape shape = b.shape(id);
    const auto kernel = std::span(shape).subspan(channel_axis + 2 - input.size(), input.size() - 2);
    return shape[channel_axis] == input.back() && std::ranges::max(kernel) <= 10 &&
           b.size(id) * element_count(input) / input.back() <= b.budget().products;
  });
}

ValueId draw_weights(Builder& b, Form form, const Shape& input, const Shape& kernel) {
  Choices& choices = b.choices;
  const int64_t terms = element_count(kernel) * input.back();
  const int64_t pixels = element_count(input) / input.back();
  const Budget budget = b.budget();
  const int64_t most = std::min(budget.weights / terms, budget.products / (terms * pixels));
  if (most == 0) throw Rejected();

  Shape shape = kernel;
  shape.push_back(input.back());
  if (form.op == Op::kDepthwiseConv2d) {
    shape.push_back(std::min(choices.percent(20) || is_extreme(b) ? choices.between(2, 4) : 1, most));
  } else {
    const int64_t channels = choices.percent(25) ? input.back() : draw_channels(choices, b.style.sizes);
    shape.insert(shape.begin(),
                 std::min({channels, most, std::max<int64_t>(budget.input_elements * 5 / 4 / pixels, 1)}));
  }
  const ValueRange range = choices.percent(15) ? ValueRange{-3, 3} : full_range(form.row->weight);
  return parameter(b, form.op, b.draw({form.row->weight, shape}, range));
}

/// Biases of about the size of the sums, and now and then far beyond.
ValueId draw_biases(Builder& b, Form form, ValueId x, ValueId weights) {
  const Shape shape = b.shape(weights);
  const int64_t channels = form.op == Op::kDepthwiseConv2d ? shape[2] * shape[3] : shape[0];
  int64_t limit = amplitude(b.range(x)) * amplitude(b.range(weights));
  if (b.choices.percent(5)) limit = int64_t{1} << (form.row->out == DType::kInt48 ? 38 : 30);
  if (b.choices.percent(10)) limit = 0;
  const TensorType type{form.row->out, {b.choices.percent(12) ? 1 : channels}};
  return parameter(b, form.op, b.draw(type, {-limit, limit}));
}

}  // namespace

ValueId emit_convolution(Builder& b, Form form, ValueId x) {
  Choices& choices = b.choices;
  const int64_t input_zp = b.draw_zero_point(form.row->in);
  if (b.support.has(Op::kPad, form.row->in) && choices.percent(15)) x = pad_before_convolution(b, x, input_zp);

  const Shape input = b.shape(x);
  const std::optional<ValueId> shared = choices.percent(60) ? shared_weights(b, form, input) : std::nullopt;
  Attributes attributes{.acc_type = form.row->acc};
  Shape kernel;
  for (size_t i = 1; i + 1 < input.size(); ++i) {
    kernel.push_back(shared ? b.shape(*shared)[form.op == Op::kDepthwiseConv2d ? i - 1 : i]
                            : std::min(draw_kernel(b), input[i] + 2));
    const WindowAxis axis = draw_convolution_axis(b, form.op, input[i], kernel.back());
    append_axis(attributes, axis);
    if (form.op != Op::kTransposeConv2d) attributes.dilation.push_back(axis.dilation);
  }
  attributes.local_bound = choices.percent(10);

  const ValueId weights = shared ? *shared : draw_weights(b, form, input, kernel);
  const int64_t weight_zp = choices.percent(30) ? b.draw_zero_point(form.row->weight) : 0;
  const ValueId sums = b.add(form.op,
                             {x, weights, draw_biases(b, form, x, weights), b.single(form.row->in, input_zp),
                              b.single(form.row->weight, weight_zp)},
                             form.row->out, attributes);
  return maybe_requantise(b, sums, form.row->in);
}

ValueId emit_block_convolution(Builder& b, Form form, ValueId x) {
  x = in_blocks(b, x);
  const Shape input = b.shape(x);
  Attributes window;
  Shape weights{b.choices.between(1, 6)};
  for (const int64_t size : {input[1], input[2]}) {
    weights.push_back(b.choices.between(1, 3));
    const WindowAxis axis = draw_convolution_axis(b, form.op, size, weights.back());
    append_axis(window, axis);
    window.dilation.push_back(axis.dilation);
  }
  weights.push_back(input.back());
  if (element_count(weights) * b.size(x) / input.back() > b.budget().products) throw Rejected();
  const ValueId second = b.input_or_constant(b.draw({b.dtype(x), weights}, b.range(x)));
  const TensorType biases{form.row->out, {b.choices.percent(12) ? 1 : weights[0]}};
  return b.add(form.op,
               {x, scales_for(b, x), second, scales_for(b, second), b.constant(b.draw(biases, b.range(x))),
                b.shape_constant(window.pad), b.shape_constant(window.stride), b.shape_constant(window.dilation)},
               form.row->out, {.block_size = tosa::kBlockSize});
}

ValueId emit_pool(Builder& b, Form form, ValueId x) {
  Choices& choices = b.choices;
  const Shape input = b.shape(x);
  const bool global = choices.percent(5) && std::max(input[1], input[2]) <= tosa::kLevel8K.max_kernel;
  const bool idle = choices.percent(b.style.idle);
  Attributes attributes{.acc_type = form.row->acc};
  for (const int64_t size : {input[1], input[2]}) {
    WindowAxis axis{.input = size, .kernel = idle ? 1 : size};
    if (!global && !idle) {
      axis = {.input = size, .kernel = std::min(draw_kernel(b), size + 1), .stride = draw_stride(b)};
      draw_padding(choices, axis, axis.kernel - 1);
    }
    attributes.kernel.push_back(axis.kernel);
    append_axis(attributes, axis);
  }
  if (!global && element_count(attributes.kernel) * b.size(x) > 4 * b.budget().products) throw Rejected();
  const DType type = form.row->in;
  const auto add = [&](std::vector<ValueId> operands) {
    if (info(form.op).family == tosa::Family::kPool) return b.add(form.op, std::move(operands), type, attributes);
    for (const Shape& list : {attributes.kernel, attributes.stride, attributes.pad}) {
      operands.push_back(b.shape_constant(list));
    }
    return b.add(form.op, std::move(operands), type, {.acc_type = form.row->acc});
  };
  if (form.op == Op::kMaxPool2d || form.op == Op::kMaxPool2dAdaptive) return add({x});

  if (std::ranges::max(attributes.pad) > 0 &&
      std::ranges::max(attributes.kernel) > b.support.max_padded_average_kernel) {
    throw Rejected();
  }
  const int64_t input_zp = b.draw_zero_point(type);
  const int64_t output_zp = choices.percent(50) ? b.draw_zero_point(type) : input_zp;
  return add({x, b.single(type, input_zp), b.single(type, output_zp)});
}

ValueId emit_matmul(Builder& b, Form form, ValueId x) {
  Choices& choices = b.choices;
  const DType type = form.row->in;
  const DType second = slot_type(tosa::TypeSlot::kWeight, *form.row, {});
  const Shape left = b.shape(x);
  std::optional<ValueId> right = b.pick_value([&](ValueId id) {
    return b.dtype(id) == second && b.rank(id) == 3 && b.shape(id)[0] == left[0] && b.shape(id)[1] == left[2];
  });
  if (!right) {
    const int64_t most = std::min(b.budget().weights / (left[0] * left[2]), b.budget().products / b.size(x));
    const int64_t width = std::min(draw_channels(choices, b.style.sizes), std::max<int64_t>(most, 1));
    right = b.input_or_constant(b.draw({second, {left[0], left[2], width}}, full_range(second)));
  }
  const ValueId sums = b.add(form.op, {x, *right, b.zero_point(type), b.zero_point(second)}, form.row->out);
  return maybe_requantise(b, sums, type);
}

ValueId emit_resize(Builder& b, Form form, ValueId x) {
  Choices& choices = b.choices;
  const Shape input = b.shape(x);
  Shape scale;
  Shape offset;
  Shape border;
  // As frameworks enlarge an image: by a whole factor, with half-pixel centres or aligned corners.
  const bool same_size = choices.percent(b.style.idle);
  const int64_t factor = choices.percent(35) ? choices.one_of<int64_t>({2, 2, 2, 3, 4, 4, 8}) : 0;
  const bool half_pixel = choices.percent(50);
  for (const int64_t size : {input[1], input[2]}) {
    if (size >= 16384) throw Rejected();
    if (same_size) {
      // With an offset, it only looks idle.
      const int64_t n = choices.between(1, 4);
      scale.insert(scale.end(), {n, n});
      offset.push_back(choices.percent(50) ? choices.between(-n, n - 1) : 0);
      border.push_back(offset.back());
      continue;
    }
    if (factor > 0) {
      scale.insert(scale.end(), {half_pixel ? 2 * factor : factor, half_pixel ? 2 : 1});
      offset.push_back(half_pixel ? 1 - factor : 0);
      border.push_back(half_pixel ? factor - 1 : 0);
      if (size * factor >= 16384) throw Rejected();
      continue;
    }
    const int64_t n = choices.percent(10) ? choices.between(9, 2048) : choices.between(1, 8);
    const int64_t d = choices.between((n + 2) / 3, 2 * n);
    const int64_t first = choices.percent(60) ? choices.between(-n, n - 1) : 0;
    const int64_t most = (size * n - 1 - first) / d + 1;
    const int64_t outputs = std::max<int64_t>(most - choices.between(0, 1), 1);
    scale.insert(scale.end(), {n, d});
    offset.push_back(first);
    border.push_back((outputs - 1) * d - (size - 1) * n + first);
    if (outputs >= 16384) throw Rejected();
  }
  const bool bilinear = info(form.row->in).is_float ? choices.percent(60) : form.row->out != form.row->in;
  const ValueId result =
      b.add(form.op, {x, b.shape_constant(scale), b.shape_constant(offset), b.shape_constant(border)}, form.row->out,
            {.mode = bilinear ? tosa::ResizeMode::kBilinear : tosa::ResizeMode::kNearest});
  return bilinear ? maybe_requantise(b, result, form.row->in) : result;
}

}  // namespace tosafuzz::generators
