#include "npu_sim/byte_filter.h"

#include <variant>

#include "kernels/depthwise.h"
#include "kernels/instruction_sets.h"
#include "kernels/scaler.h"

namespace tosafuzz::npu_sim {
namespace {

/// No magnitude of an element less its zero point is greater.
constexpr int64_t kMostInput = 255;

kernels::Scaler::Channel channel_of(const bulk::Factor& factor) {
  return {factor.multiplier, factor.if_negative, factor.otherwise, factor.shift};
}

bool is_int8(const FeatureMap& map) { return map.bytes == 1 && map.is_signed; }

}  // namespace

/// Weights and an output stage, laid out for the kernels.
class ByteFilter {
 public:
  /// All that the layout depends on, besides the weights.
  struct Key {
    ByteOutput output;
    int8_t input_zp;
    int64_t inputs, outputs, stride, dilation, pad_before;  // Along a row, for DEPTHWISE.
    bool operator==(const Key&) const = default;
  };

  ByteFilter(Key own, const Weights& weights, const Window& window, int64_t depth, bool depthwise)
      : key(std::move(own)),
        channels_(std::ssize(key.output.factors)),
        scaler_(scaler_of(key.output)),
        kernel_(kernel_of(weights.values, window, depth, depthwise)) {}

  void run(const ImageSource& source, const Box& band, int8_t* results) const {
    Box box{Interval{}, Interval{}, Interval{0, source.ifm.map().extent.depth}};
    const Window window{part_of(source.window.rows, band[0], box[0]), part_of(source.window.columns, band[1], box[1])};
    const int64_t size = extent_of(box).size();
    const auto bytes = std::make_unique_for_overwrite<int8_t[]>(size + kernels::kImageSlack);
    source.ifm.copy_bytes(box, bytes.get());
    std::fill_n(bytes.get() + size, kernels::kImageSlack, 0);
    std::visit([&](const auto& kernel) { run(kernel, window, box[2].end, bytes.get(), results); }, kernel_);
  }

  const Key key;

 private:
  using Kernel = std::variant<kernels::Filter<int8_t>, kernels::Filter<int16_t>, kernels::DepthwiseFilter>;

  static kernels::Scaler scaler_of(const ByteOutput& output) {
    std::vector<kernels::Scaler::Channel> channels(output.factors.size());
    std::ranges::transform(output.factors, channels.begin(), channel_of);
    return {channels, {.output_zp = output.zero_point, .min = output.min, .max = output.max}};
  }

  Kernel kernel_of(std::span<const int16_t> weights, const Window& window, int64_t depth, bool depthwise) const {
    std::vector<int32_t> biases(channels_);
    std::ranges::transform(key.output.factors, biases.begin(), &bulk::Factor::bias);
    const int64_t taps = window.taps();
    if (!depthwise && !kernels::has_byte_products()) {
      return kernels::Filter<int16_t>::dense({weights.data(), taps, depth}, biases);
    }
    std::vector<int8_t> bytes(weights.begin(), weights.end());
    if (!depthwise) return kernels::Filter<int8_t>::dense({bytes.data(), taps, depth}, biases, key.input_zp);
    for (int64_t c = 0; c < depth; ++c) {
      for (int64_t tap = 0; tap < taps; ++tap) bytes[tap * depth + c] = static_cast<int8_t>(weights[c * taps + tap]);
    }
    return kernels::DepthwiseFilter({depth, window.rows.kernel, window.columns.kernel, key.inputs, key.outputs,
                                     key.stride, key.dilation, key.pad_before},
                                    bytes.data(), biases, key.input_zp);
  }

  /// An image of bytes holds the elements as they are, and one of 16 bits holds them less the zero point.
  template <class Element>
  void run(const kernels::Filter<Element>& filter, const Window& window, int64_t depth, const int8_t* bytes,
           int8_t* results) const {
    const auto& [rows, columns, upscale] = window;
    const int64_t row_size = (columns.pad_before + columns.input + columns.pad_after) * depth;
    std::vector<Element> padded;
    if (sizeof(Element) == 2 || window.is_padded()) {
      padded.assign((rows.pad_before + rows.input + rows.pad_after) * row_size + kernels::kImageSlack,
                    sizeof(Element) == 1 ? key.input_zp : 0);
      for (int64_t y = 0, size = columns.input * depth; y < rows.input; ++y) {
        Element* to = &padded[(rows.pad_before + y) * row_size + columns.pad_before * depth];
        if constexpr (sizeof(Element) == 1) {
          std::copy_n(bytes + y * size, size, to);
        } else {
          kernels::add_offset(bytes + y * size, size, -key.input_zp, to);
        }
      }
    }
    const Element* image = padded.data();
    if constexpr (sizeof(Element) == 1) image = padded.empty() ? bytes : image;
    const WindowOffsets offsets(window, row_size, depth);
    const int64_t block =
        std::max<int64_t>(kernels::kSumsInBlock / channels_ / kernels::kWindowsInTile, 1) * kernels::kWindowsInTile;
    const auto sums = lines_for(std::min(block, window.pixels()) * channels_);
    for (int64_t first = 0; first < window.pixels(); first += block) {
      const int64_t count = std::min(block, window.pixels() - first);
      filter.apply({image, std::span(offsets.origins).subspan(first, count), offsets.taps, depth},
                   sums[0].lanes.data());
      scaler_.apply(sums[0].lanes.data(), count * channels_, results + first * channels_);
    }
  }

  void run(const kernels::DepthwiseFilter& filter, const Window& window, int64_t depth, const int8_t* bytes,
           int8_t* results) const {
    const WindowAxis& axis = window.rows;
    const int64_t row_size = window.columns.outputs * depth;
    const auto scratch = lines_for(filter.scratch_size());
    const auto sums = lines_for(row_size + kernels::kMaxLanes);
    std::vector<const int8_t*> rows(axis.kernel);
    for (int64_t output = 0; output < axis.outputs; ++output) {
      for (int64_t k = 0; k < axis.kernel; ++k) {
        const int64_t y = output * axis.stride - axis.pad_before + k * axis.dilation;
        rows[k] = y >= 0 && y < axis.input ? bytes + y * window.columns.input * depth : nullptr;
      }
      filter.apply(rows.data(), scratch[0].lanes.data(), sums[0].lanes.data());
      scaler_.apply(sums[0].lanes.data(), row_size, results + output * row_size);
    }
  }

  static std::unique_ptr<kernels::Line[]> lines_for(int64_t lanes) {
    return std::make_unique_for_overwrite<kernels::Line[]>(divide_up(lanes, kernels::kMaxLanes));
  }

  int64_t channels_;
  kernels::Scaler scaler_;
  Kernel kernel_;
};

bool may_filter_bytes(const Machine& machine, const ImageSource& source, const Weights& weights,
                      const FeatureMap& ofm) {
  const Options& options = machine.options;
  const FeatureMap& ifm = source.ifm.map();
  const auto& [rows, columns, upscale] = source.window;
  const auto padded = [](const WindowAxis& axis) { return axis.pad_before + axis.input + axis.pad_after; };
  return options.path == kernels::Path::kVector && options.watcher == nullptr && !options.varied && is_int8(ifm) &&
         is_int8(ofm) && fits_signed(ifm.zero_point, 8) && weights.least >= INT8_MIN && weights.most <= INT8_MAX &&
         upscale == Upscale::kNone && ifm.extent.size() > 0 &&
         padded(rows) * padded(columns) * ifm.extent.depth <= 65536 + 16 * ifm.extent.size();
}

bool filter_bytes(const ImageSource& source, Weights& weights, bool depthwise, ByteOutput output, const Bands& bands,
                  Region& region, const FeatureMap& ofm) {
  if (depthwise && !bands.have_whole_rows()) return false;
  const FeatureMap& ifm = source.ifm.map();
  const WindowAxis& columns = source.window.columns;
  output.factors.resize(ofm.extent.depth, bulk::Factor(output.factors.front()));
  ByteFilter::Key key{std::move(output), static_cast<int8_t>(ifm.zero_point),
                      columns.input,     columns.outputs,
                      columns.stride,    columns.dilation,
                      columns.pad_before};
  if (!weights.byte_filter || weights.byte_filter->key != key) {
    const int64_t most = kMostInput * weights.magnitude() * (std::ssize(weights.values) / ofm.extent.depth);
    const auto is_safe = [&](const bulk::Factor& factor) {
      return most + std::abs(factor.bias) < kernels::Scaler::limit_of(channel_of(factor));
    };
    if (!std::ranges::all_of(key.output.factors, is_safe)) return false;
    weights.byte_filter =
        std::make_shared<ByteFilter>(std::move(key), weights, source.window, ifm.extent.depth, depthwise);
  }
  std::vector<int8_t> results;
  bands.for_each([&](const Box& band) {
    results.resize(extent_of(band).size());
    weights.byte_filter->run(source, band, results.data());
    write_box(region, ofm, band, results.data());
  });
  return true;
}

}  // namespace tosafuzz::npu_sim
