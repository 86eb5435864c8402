#include "tosa/window.h"

namespace tosafuzz::tosa {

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
