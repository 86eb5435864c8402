#include "oracle/vector/convolution.h"

#include <cstring>

#include "kernels/depthwise.h"
#include "kernels/filter.h"
#include "kernels/instruction_sets.h"
#include "kernels/windows.h"
#include "oracle/dispatch.h"
#include "oracle/strided.h"
#include "oracle/vector/image.h"
#include "oracle/vector/operators.h"
#include "tosa/storage.h"

namespace tosafuzz::oracle::vector {
namespace {

/// Less work than this is done before another thread has woken.
constexpr int64_t kStepsInPart = int64_t{1} << 20;

bool is_depthwise(const Call& call) { return call.op == Op::kDepthwiseConv2d; }
int64_t depth_multiplier(const Call& call) { return is_depthwise(call) ? call[1].shape()[3] : 1; }
int64_t image_depth(const Call& call) { return call[0].shape().back() * depth_multiplier(call); }

int64_t max_product(const Call& call) {
  return magnitude_bound(call[0].dtype(), call.scalar(3)) * magnitude_bound(call[1].dtype(), call.scalar(4));
}

/// Each channel `times` over, which turns a depth multiplier into plain depthwise work.
Tensor repeat_channels(const Tensor& input, int64_t times) {
  return times == 1 ? input : broadcast_to(input.reshaped({input.size(), 1}), {input.size(), times});
}

/// The bias of each channel, for `windows` windows.
template <class Sum>
std::vector<Sum> biases_of(const Call& call, int64_t windows = 1) {
  const Tensor& bias = call[2];
  const int64_t channels = call.result.shape.back();
  std::vector<Sum> values(windows * channels);
  for (int64_t c = 0; c < channels; ++c) values[c] = static_cast<Sum>(bias[bias.size() == 1 ? 0 : c]);
  for (int64_t i = channels; i < std::ssize(values); ++i) values[i] = values[i - channels];
  return values;
}

Tensor convolution_to_int48(const Call& call) {
  ImageLayout layout(call, image_depth(call));
  const Tensor image = layout.image<int16_t>(repeat_channels(call[0], depth_multiplier(call)), 0, 0);
  const std::vector<int16_t> weights = centred(call[1], call.scalar(4));
  const std::vector<int64_t> biases = biases_of<int64_t>(call);
  TensorBuffer output(call.result);
  auto* sums = output.data<int64_t>();
  if (is_depthwise(call)) {
    kernels::depthwise(layout.windows<int16_t>(image), weights.data(), max_product(call), biases, sums);
  } else {
    layout.join_taps();
    kernels::dot_products(layout.windows<int16_t>(image), weights.data(), max_product(call), biases, sums);
  }
  return std::move(output).finish();
}

/// Calls work(block, lanes) for each block, where `lanes` are so many lanes to work in.
template <class Work>
void share_blocks(Team& team, int64_t steps, int64_t blocks, int64_t lanes, const Work& work) {
  const int64_t parts = team.size() == 1 ? 1 : std::clamp<int64_t>(steps / kStepsInPart, 1, blocks);
  const int64_t own = round_up(lanes, kernels::kMaxLanes);
  const int64_t all = (parts == 1 ? 1 : team.size()) * own;
  alignas(kernels::Line) std::array<int32_t, 2 * kernels::kSumsInBlock> on_stack;
  const auto on_heap = all > std::ssize(on_stack) ? tosa::allocate_elements(4 * all) : nullptr;
  const auto do_part = [&](int64_t part, int member) {
    int32_t* memory = (on_heap ? static_cast<int32_t*>(on_heap.get()) : on_stack.data()) + member * own;
    for (int64_t block = part * blocks / parts, end = (part + 1) * blocks / parts; block < end; ++block) {
      work(block, memory);
    }
  };
  parts == 1 ? do_part(0, 0) : team.share(parts, std::cref(do_part));
}

/// Works through the windows of an image. One of bytes holds the elements as they are, and the filter takes the zero
/// point off. One of 16 bits holds each element less the zero point.
template <class Element>
class WindowConvolution final : public Convolution {
 public:
  explicit WindowConvolution(const Call& call)
      : layout_(call, image_depth(call)),
        filter_(filter_of(call, layout_)),
        input_zp_(static_cast<int>(call.scalar(3))),
        depth_multiplier_(depth_multiplier(call)),
        steps_(steps_of(call)),
        channels_(call.result.size() / layout_.window_count()) {
    const int64_t tile = channels_ <= kernels::kMaxLanes ? 2 * kernels::kWindowsInTile : kernels::kWindowsInTile;
    block_ = std::min(layout_.window_count(), std::max<int64_t>(kernels::kSumsInBlock / channels_ / tile, 1) * tile);
    blocks_ = divide_up(layout_.window_count(), block_);
  }

  Tensor run(const Tensor& input, const kernels::Scaler* scaler, const tosa::TensorType& result,
             Team& team) const override {
    Tensor copy;
    if constexpr (sizeof(Element) == 2) {
      copy = layout_.image(repeat_channels(input, depth_multiplier_), -input_zp_, Element{0});
    } else if (layout_.is_padded() || layout_.depth() % 4 != 0) {
      copy = layout_.image(input, 0, static_cast<Element>(input_zp_));
    }
    const kernels::WindowsOf<Element> all = layout_.windows<Element>(copy.size() > 0 ? copy : input);
    TensorBuffer output(result);
    const int64_t row_bytes = channels_ * tosa::storage_size(result.dtype);
    share_blocks(team, steps_, blocks_, scaler == nullptr ? 0 : block_ * channels_, [&](int64_t block, int32_t* sums) {
      const int64_t first = block * block_;
      kernels::WindowsOf<Element> some = all;
      some.origins = all.origins.subspan(first, std::min(block_, std::ssize(all.origins) - first));
      void* to = output.data<uint8_t>() + first * row_bytes;
      filter_.apply(some, scaler == nullptr ? static_cast<int32_t*>(to) : sums);
      if (scaler != nullptr) scaler->apply(sums, std::ssize(some.origins) * channels_, to);
    });
    return std::move(output).finish();
  }

 private:
  using Filter = kernels::Filter<Element>;

  static Filter filter_of(const Call& call, ImageLayout& layout) {
    if constexpr (sizeof(Element) == 2) {
      if (is_depthwise(call)) {
        const int64_t channels = layout.depth();
        const int64_t joined = layout.join_windows();
        const Tensor weights =
            broadcast_to(call[1].reshaped({layout.taps(), 1, channels}), {layout.taps(), joined, channels});
        return Filter::depthwise({centred(weights, call.scalar(4)).data(), layout.taps(), layout.depth()},
                                 biases_of<int32_t>(call, joined));
      }
    }
    layout.join_taps();
    const std::vector<int32_t> biases = biases_of<int32_t>(call);
    if constexpr (sizeof(Element) == 2) {
      return Filter::dense({centred(call[1], call.scalar(4)).data(), layout.taps(), layout.depth()}, biases);
    } else {
      return Filter::dense({call[1].data<int8_t>(), layout.taps(), layout.depth()}, biases,
                           static_cast<int8_t>(call.scalar(3)));
    }
  }

  ImageLayout layout_;
  Filter filter_;
  int input_zp_;
  int64_t depth_multiplier_;
  int64_t steps_;
  int64_t channels_;
  int64_t block_ = 0;  // In windows.
  int64_t blocks_ = 0;
};

/// A DEPTHWISE_CONV2D whose weights have no zero point. It reads the rows of its input where they are.
class RowConvolution final : public Convolution {
 public:
  /// A kernel's rows are listed on the stack.
  static constexpr int64_t kMostRows = 32;

  explicit RowConvolution(const Call& call)
      : g_(call),
        filter_({g_.out_channels, g_.axes[1].kernel, g_.axes[2].kernel, g_.axes[2].input, g_.outputs[2],
                 g_.axes[2].stride, g_.axes[2].dilation, g_.axes[2].pad_before},
                call[1].data<int8_t>(), biases_of<int32_t>(call), static_cast<int8_t>(call.scalar(3))),
        steps_(steps_of(call)) {}

  Tensor run(const Tensor& input, const kernels::Scaler* scaler, const tosa::TensorType& result,
             Team& team) const override {
    const Tensor repeated =
        g_.out_channels > g_.in_channels ? repeat_channels(input, g_.out_channels / g_.in_channels) : Tensor();
    const int8_t* image = (repeated.size() > 0 ? repeated : input).data<int8_t>();
    TensorBuffer output(result);
    const int64_t rows = g_.batch * g_.outputs[1];
    const int64_t row_size = g_.outputs[2] * g_.out_channels;
    const int64_t block = std::clamp<int64_t>(kernels::kSumsInBlock / row_size, 1, rows);
    const int64_t lanes = filter_.scratch_size() + block * row_size + kernels::kMaxLanes;
    share_blocks(team, steps_, divide_up(rows, block), lanes, [&](int64_t index, int32_t* scratch) {
      int32_t* sums = scratch + filter_.scratch_size();
      const int64_t count = std::min(block, rows - index * block);
      for (int64_t i = 0; i < count; ++i) sum_row(image, index * block + i, scratch, sums + i * row_size);
      void* to = output.data<uint8_t>() + index * block * row_size * tosa::storage_size(result.dtype);
      if (scaler != nullptr) return scaler->apply(sums, count * row_size, to);
      std::memcpy(to, sums, count * row_size * sizeof *sums);
    });
    return std::move(output).finish();
  }

 private:
  void sum_row(const int8_t* image, int64_t row, int32_t* scratch, int32_t* sums) const {
    const tosa::WindowAxis& axis = g_.axes[1];
    const int64_t n = g_.batch == 1 ? 0 : row / g_.outputs[1];
    std::array<const int8_t*, kMostRows> rows;
    for (int64_t k = 0; k < axis.kernel; ++k) {
      const int64_t y = (row - n * g_.outputs[1]) * axis.stride - axis.pad_before + k * axis.dilation;
      rows[k] = y < 0 || y >= axis.input ? nullptr : image + (n * axis.input + y) * g_.axes[2].input * g_.out_channels;
    }
    filter_.apply(rows.data(), scratch, sums);
  }

  Geometry g_;
  kernels::DepthwiseFilter filter_;
  int64_t steps_;
};

}  // namespace

std::optional<int64_t> bound_on_sums(const Call& call) {
  const int64_t bound = call[1].size() / call.result.shape.back() * max_product(call);
  const auto [least_bias, most_bias] = tosa::range_of(call[2]);
  if (bound + std::max(-least_bias, most_bias) > tosa::info(call.result.dtype).max) return {};
  if (!ImageLayout::is_worthwhile(call, image_depth(call))) return {};
  return bound;
}

std::unique_ptr<Convolution> Convolution::lay_out(const Call& call) {
  if (call.scalar(4) == 0) {
    if (!is_depthwise(call) && kernels::has_byte_products()) return std::make_unique<WindowConvolution<int8_t>>(call);
    if (is_depthwise(call) && call[1].shape()[0] <= RowConvolution::kMostRows) {
      return std::make_unique<RowConvolution>(call);
    }
  }
  return std::make_unique<WindowConvolution<int16_t>>(call);
}

std::optional<Tensor> convolution(const Call& call) {
  if (!bound_on_sums(call)) return {};
  if (call.result.dtype == DType::kInt48) return convolution_to_int48(call);
  Team alone(1);
  return Convolution::lay_out(call)->run(call[0], nullptr, call.result, alone);
}

}  // namespace tosafuzz::oracle::vector
