#include "oracle/vector/convolution.h"

#include "kernels/windows.h"
#include "oracle/dispatch.h"
#include "oracle/strided.h"
#include "oracle/vector/operators.h"
#include "tosa/storage.h"

namespace tosafuzz::oracle::vector {
namespace {

/// Sums are scaled in blocks that stay in the first-level cache, and that hold whole tiles of the kernel.
constexpr int64_t kSumsInBlock = 3072;
constexpr int64_t kWindowsInTile = 6;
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

}  // namespace

std::optional<int64_t> bound_on_sums(const Call& call) {
  const int64_t bound = call[1].size() / call.result.shape.back() * max_product(call);
  const auto [least_bias, most_bias] = tosa::range_of(call[2]);
  if (bound + std::max(-least_bias, most_bias) > tosa::info(call.result.dtype).max) return {};
  if (!ImageLayout::is_worthwhile(call, image_depth(call))) return {};
  return bound;
}

/// An image of bytes holds each element plus 128, and the filter takes the zero point off. One of 16 bits holds each
/// element less the zero point.
Convolution::AnyFilter Convolution::filter_of(const Call& call, ImageLayout& layout) {
  Tensor weights = call[1];
  int64_t joined = 1;
  if (is_depthwise(call)) {
    const int64_t channels = layout.depth();
    joined = layout.join_windows();
    weights = broadcast_to(weights.reshaped({layout.taps(), 1, channels}), {layout.taps(), joined, channels});
  } else {
    layout.join_taps();
  }
  const std::vector<int32_t> biases = biases_of<int32_t>(call, joined);
  const auto make = [&]<class Element>(const std::make_signed_t<Element>* at, Element zero) {
    using Filter = kernels::Filter<Element>;
    return (is_depthwise(call) ? Filter::depthwise : Filter::dense)({at, layout.taps(), layout.depth()}, biases, zero);
  };
  if (call.scalar(4) == 0 && (is_depthwise(call) || kernels::has_byte_products())) {
    return make(weights.data<int8_t>(), static_cast<uint8_t>(call.scalar(3) + 128));
  }
  return make(centred(weights, call.scalar(4)).data(), int16_t{0});
}

Convolution::Convolution(const Call& call)
    : layout_(call, image_depth(call)),
      filter_(filter_of(call, layout_)),
      input_zp_(static_cast<int>(call.scalar(3))),
      depth_multiplier_(depth_multiplier(call)),
      steps_(steps_of(call)) {}

Tensor Convolution::run(const Tensor& input, const Scaler* scaler, const tosa::TensorType& result, Team& team) const {
  const auto with = [&]<class Element>(const kernels::Filter<Element>& filter) {
    const int offset = sizeof(Element) == 1 ? 128 : -input_zp_;
    const Tensor image =
        layout_.image(repeat_channels(input, depth_multiplier_), offset, static_cast<Element>(input_zp_ + offset));
    const kernels::WindowsOf<Element> all = layout_.windows<Element>(image);
    TensorBuffer output(result);
    const int64_t count = std::ssize(all.origins);
    const int64_t channels = output.size() / count;
    const int64_t row_bytes = channels * tosa::storage_size(result.dtype);

    const int64_t block =
        std::min(count, std::max<int64_t>(kSumsInBlock / channels / kWindowsInTile, 2) * kWindowsInTile);
    const int64_t blocks = (count + block - 1) / block;
    const int64_t parts = team.size() == 1 ? 1 : std::clamp<int64_t>(steps_ / kStepsInPart, 1, blocks);
    const int64_t members = parts == 1 ? 1 : team.size();
    const auto sums = tosa::allocate_elements(scaler == nullptr ? 0 : members * block * channels * 4);
    const auto do_part = [&](int64_t part, int member) {
      for (int64_t first = part * blocks / parts * block; first < (part + 1) * blocks / parts * block; first += block) {
        kernels::WindowsOf<Element> some = all;
        some.origins = all.origins.subspan(first, std::min(block, count - first));
        void* to = output.data<uint8_t>() + first * row_bytes;
        if (scaler == nullptr) {
          filter.apply(some, static_cast<int32_t*>(to));
        } else {
          int32_t* own = static_cast<int32_t*>(sums.get()) + member * block * channels;
          filter.apply(some, own);
          scaler->apply(own, std::ssize(some.origins) * channels, to);
        }
      }
    };
    team.share(parts, std::cref(do_part));
    return std::move(output).finish();
  };
  return std::visit(with, filter_);
}

std::optional<Tensor> convolution(const Call& call) {
  if (!bound_on_sums(call)) return {};
  if (call.result.dtype == DType::kInt48) return convolution_to_int48(call);
  Team alone(1);
  return Convolution(call).run(call[0], nullptr, call.result, alone);
}

}  // namespace tosafuzz::oracle::vector
