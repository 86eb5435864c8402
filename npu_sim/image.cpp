#include "npu_sim/image.h"

#include <algorithm>
#include <memory>

#include "formats/limits.h"
#include "kernels/windows.h"
#include "npu_sim/bulk.h"
#include "npu_sim/variation.h"

namespace tosafuzz::npu_sim {
namespace {

std::vector<int64_t> plain_products(const Image& image, std::span<const int16_t> weights, int64_t channels,
                                    bool depthwise) {
  const int64_t taps = image.window.taps();
  const int64_t depth = image.depth;
  std::vector<int64_t> sums(image.window.pixels() * channels);
  for (int64_t at = 0; at < image.window.pixels(); ++at) {
    image.for_each_tap(at, [&](const int32_t* pixel, int64_t tap) {
      for (int64_t c = 0; c < channels; ++c) {
        int64_t& sum = sums[at * channels + c];
        if (depthwise) {
          sum += int64_t{pixel[c]} * weights[c * taps + tap];
          continue;
        }
        for (int64_t i = 0; i < depth; ++i) sum += int64_t{pixel[i]} * weights[(c * taps + tap) * depth + i];
      }
    });
  }
  return sums;
}

std::vector<int16_t> by_tap(std::span<const int16_t> weights, int64_t taps, int64_t depth) {
  std::vector<int16_t> turned(weights.size());
  for (int64_t c = 0; c < depth; ++c) {
    for (int64_t tap = 0; tap < taps; ++tap) turned[tap * depth + c] = weights[c * taps + tap];
  }
  return turned;
}

std::vector<int64_t> kernel_products(const kernels::Windows& windows, Weights& weights, int64_t channels,
                                     bool depthwise, int64_t max_product) {
  using Filter = kernels::Filter<int16_t>;
  const int64_t size = std::ssize(windows.origins) * channels;
  const int64_t taps = std::ssize(windows.taps);
  const bool is_narrow = max_product * (std::ssize(weights.values) / channels) <= INT32_MAX;
  const bool needs_values = !is_narrow || !weights.filter;
  const auto turned = depthwise && needs_values ? by_tap(weights.values, taps, channels) : std::vector<int16_t>();
  const int16_t* values = depthwise ? turned.data() : weights.values.data();
  if (is_narrow) {
    if (needs_values) {
      const std::vector<int32_t> zeros(channels);
      weights.filter = depthwise ? Filter::depthwise({values, taps, windows.depth}, zeros)
                                 : Filter::dense({values, taps, windows.depth}, zeros);
    }
    const auto sums = std::make_unique_for_overwrite<int32_t[]>(size);
    weights.filter->apply(windows, sums.get());
    return {sums.get(), sums.get() + size};
  }
  const std::vector<int64_t> zeros(channels);
  std::vector<int64_t> sums(size);
  depthwise ? kernels::depthwise(windows, values, max_product, zeros, sums.data())
            : kernels::dot_products(windows, values, max_product, zeros, sums.data());
  return sums;
}

/// Gives nothing if the values are too large for the kernels, or the image is mostly padding.
std::optional<std::vector<int64_t>> vector_products(const Image& image, Weights& weights, int64_t channels,
                                                    bool depthwise) {
  if (image.values.empty()) return {};
  const WindowAxis& rows = image.window.rows;
  const WindowAxis& columns = image.window.columns;
  const int64_t depth = image.depth;
  const int64_t row_size = (columns.pad_before + columns.input + columns.pad_after) * depth;
  const int64_t size = (rows.pad_before + rows.input + rows.pad_after) * row_size;
  const int64_t bits = bulk::bits_used(image.values);
  const int64_t max_product = (bits + 1) * weights.magnitude();
  if (bits > INT16_MAX || max_product >= 1 << 30 || size > 65536 + 16 * std::ssize(image.values)) return {};

  std::vector<int16_t> padded(size + kernels::kImageSlack);
  for (int64_t y = 0; y < rows.input; ++y) {
    std::copy_n(image.pixel(y, 0), columns.input * depth,
                &padded[(rows.pad_before + y) * row_size + columns.pad_before * depth]);
  }
  const WindowOffsets offsets(image.window, row_size, depth);
  return kernel_products({padded.data(), offsets.origins, offsets.taps, depth}, weights, channels, depthwise,
                         max_product);
}

std::vector<int64_t> products(const Image& image, Weights& weights, int64_t channels, bool depthwise,
                              kernels::Path path) {
  std::optional<std::vector<int64_t>> fast;
  if (path == kernels::Path::kVector) fast = vector_products(image, weights, channels, depthwise);
  return fast ? std::move(*fast) : plain_products(image, weights.values, channels, depthwise);
}

/// Folds each window with `combine`, channel by channel.
template <class Combine>
std::vector<int64_t> fold_windows(const Image& image, int64_t start, const Combine& combine) {
  // Compilers copy, clamp and scale with such a window.
  if (image.window.is_identity()) return {image.values.begin(), image.values.end()};
  const int64_t depth = image.depth;
  std::vector<int64_t> results(image.window.pixels() * depth, start);
  for (int64_t at = 0; at < image.window.pixels(); ++at) {
    int64_t* channels = &results[at * depth];
    image.for_each_tap(at, [&](const int32_t* pixel, int64_t) {
      for (int64_t c = 0; c < depth; ++c) channels[c] = combine(channels[c], int64_t{pixel[c]});
    });
  }
  return results;
}

[[noreturn]] void refuse_empty_window() { not_modelled("a pooling window that lies wholly on padding"); }

}  // namespace

ImageSource open_image(Machine& machine, const FeatureMap& ifm, const Window& window, const Bands& bands,
                       int64_t fan_out) {
  const int64_t depth = ifm.extent.depth;
  if (Int128{window.pixels()} * window.taps() * depth * fan_out > limit(formats::Limit::kSteps)) {
    fail_at_limit(formats::Limit::kSteps, formats::kBeyondLimit, "the operation takes more");
  }
  const auto needed = [&](const WindowAxis& axis) {
    return touched(axis, window.upscale, {0, axis.outputs}, {0, axis.kernel});
  };
  const Selection selection{needed(window.rows), needed(window.columns), {0, depth}};
  return {Input(machine, ifm, bands, &selection), window};
}

Image image_for(Machine& machine, const ImageSource& source, const Box& band) {
  const FeatureMap& ifm = source.ifm.map();
  const int64_t depth = ifm.extent.depth;
  Interval rows, columns;
  const Window window{part_of(source.window.rows, band[0], rows), part_of(source.window.columns, band[1], columns),
                      source.window.upscale};
  if (window.upscale == Upscale::kNone) {
    return vary_padding(machine, {window, depth, source.ifm.values<int32_t>({rows, columns, {0, depth}})},
                        ifm.zero_point);
  }

  const auto halved = [](Interval some) { return Interval{some.first / 2, (some.end + 1) / 2}; };
  const Box box{halved(rows), halved(columns), {0, depth}};
  const std::vector<int32_t> stored = source.ifm.values<int32_t>(box);
  Image image{window, depth, std::vector<int32_t>(rows.size() * columns.size() * depth)};
  const int64_t step = window.upscale == Upscale::kZeros ? 2 : 1;
  for (int64_t y = round_up(rows.first, step); y < rows.end; y += step) {
    for (int64_t x = round_up(columns.first, step); x < columns.end; x += step) {
      std::copy_n(&stored[((y / 2 - box[0].first) * box[1].size() + x / 2 - box[1].first) * depth], depth,
                  &image.values[((y - rows.first) * columns.size() + x - columns.first) * depth]);
    }
  }
  return vary_padding(machine, std::move(image), ifm.zero_point);
}

std::vector<int64_t> dense_products(const Image& image, Weights& weights, kernels::Path path) {
  return products(image, weights, std::ssize(weights.values) / (image.window.taps() * image.depth), false, path);
}

std::vector<int64_t> depthwise_products(const Image& image, Weights& weights, kernels::Path path) {
  return products(image, weights, image.depth, true, path);
}

std::vector<int64_t> window_maxima(const Image& image) { return fold_windows(image, kNoMaximum, std::ranges::max); }
std::vector<int64_t> window_minima(const Image& image) { return fold_windows(image, kNoMinimum, std::ranges::min); }
std::vector<int64_t> window_sums(const Image& image) { return fold_windows(image, 0, std::plus()); }

void settle_empty_windows(Machine& machine, std::span<int64_t> results, bool cannot_show) {
  for (int64_t& value : results) {
    if (value != kNoMaximum && value != kNoMinimum) continue;
    if (!cannot_show) refuse_empty_window();
    machine.rely_on(Rule::kEmptyWindow);
    value = value == kNoMaximum ? INT32_MIN : INT32_MAX;
  }
}

bool have_one_narrow_type(const FeatureMap& ifm, const FeatureMap& ofm) {
  return ifm.bytes <= 2 && ifm.bytes == ofm.bytes && ifm.is_signed == ofm.is_signed && ifm.zero_point == ofm.zero_point;
}

std::vector<int64_t> window_averages(Machine& machine, const Image& image) {
  const bool ties_go_up = machine.varies("rounding", "ties of the division");
  std::vector<int64_t> sums = window_sums(image);
  for (int64_t at = 0; at < image.window.pixels(); ++at) {
    int64_t count = 0;
    image.for_each_tap(at, [&](const int32_t*, int64_t) { ++count; });
    if (count == 0) refuse_empty_window();
    for (int64_t& sum : std::span(sums).subspan(at * image.depth, image.depth)) {
      sum = (2 * sum + (sum < 0 ? (ties_go_up ? 1 : 0) - count : count)) / (2 * count);
    }
  }
  return sums;
}

std::vector<int64_t> depth_sums(const Image& image, int64_t ofm_depth) {
  if (ofm_depth != 1 || image.window.taps() != 1 || image.window.is_padded()) {
    not_modelled("REDUCE_SUM with a kernel, padding or more than one output channel");
  }
  std::vector<int64_t> sums(image.window.pixels());
  for (int64_t at = 0; at < image.window.pixels(); ++at) {
    image.for_each_tap(at, [&](const int32_t* pixel, int64_t) {
      for (int64_t c = 0; c < image.depth; ++c) sums[at] += pixel[c];
    });
  }
  return sums;
}

bool all_fit(std::span<const int64_t> values, int bits) { return bulk::bits_used(values) >> (bits - 1) == 0; }

void check_accumulators(std::span<const int64_t> sums, int bits) {
  if (!all_fit(sums, bits)) not_modelled("an accumulator that overflows");
}

}  // namespace tosafuzz::npu_sim
