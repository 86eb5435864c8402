#include "tosa/window.h"

namespace tosafuzz::tosa {

FixedWindow fixed_window(Op op, Attributes attributes, std::array<Shape, 3> lists) {
  const bool is_pool = info(op).family == Family::kAdaptivePool;
  (is_pool ? attributes.kernel : attributes.pad) = std::move(lists[0]);
  attributes.stride = std::move(lists[1]);
  (is_pool ? attributes.pad : attributes.dilation) = std::move(lists[2]);
  return {!is_pool                       ? Op::kConv2d
          : op == Op::kAvgPool2dAdaptive ? Op::kAvgPool2d
                                         : Op::kMaxPool2d,
          std::move(attributes)};
}

std::vector<WindowAxis> window_of(Op op, const Attributes& attributes, const Shape& input, const Shape& weight) {
  const bool is_pool = info(op).family == Family::kPool;
  const size_t first_kernel_axis = op == Op::kDepthwiseConv2d ? 0 : 1;
  std::vector<WindowAxis> axes(input.size() - 2);
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i] = {.input = input[i + 1],
               .kernel = is_pool ? attributes.kernel[i] : weight[first_kernel_axis + i],
               .stride = attributes.stride[i],
               .dilation = is_pool || op == Op::kTransposeConv2d ? 1 : attributes.dilation[i],
               .pad_before = attributes.pad[2 * i],
               .pad_after = attributes.pad[2 * i + 1]};
  }
  return axes;
}

}  // namespace tosafuzz::tosa
