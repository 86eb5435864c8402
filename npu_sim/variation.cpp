#include "npu_sim/variation.h"

#include <algorithm>
#include <cmath>

namespace tosafuzz::npu_sim {
namespace {

std::string_view width_of(const FeatureMap* map) {
  return map == nullptr ? "none" : map->bytes < 4 ? "narrow" : "wide";
}

std::string type_of(const FeatureMap* map) {
  return map == nullptr ? "none" : fmt::format("{}int{}", map->is_signed ? "" : "u", map->bits());
}

}  // namespace

void begin_conditions(Machine& machine, std::string_view operation, const FeatureMap* ifm, const FeatureMap* ofm,
                      const Window& window) {
  // The U65 has the U55's arithmetic.
  machine.begin_conditions(fmt::format("{} {} {}>{}", machine.npu.product == Product::kU85 ? "U85" : "U55", operation,
                                       width_of(ifm), width_of(ofm)));
  machine.meet("type", fmt::format("{} to {}", type_of(ifm), type_of(ofm)));
  if (window.is_dilated()) machine.meet("window", "dilated");
  if (std::max(window.rows.stride, window.columns.stride) > 1) machine.meet("window", "strided");
  if (std::max(window.rows.dilated_kernel(), window.columns.dilated_kernel()) > kSubKernel) {
    machine.meet("window", "beyond 8x8");
  }
  if (window.upscale != Upscale::kNone) {
    machine.meet("window", window.upscale == Upscale::kZeros ? "upscaled with zeros" : "upscaled by repeating");
  }
}

void vary_zero_point(Machine& machine, FeatureMap& map, std::string_view role) {
  if (map.zero_point != 0 && machine.varies("zero point", role)) map.zero_point = 0;
}

void vary_records(Machine& machine, std::span<ScaleRecord> records) {
  if (!machine.lists_conditions()) return;
  machine.meet("scale", "per channel");
  const auto has_bias = [](const ScaleRecord& record) { return record.bias != 0; };
  const auto has_wide_bias = [](const ScaleRecord& record) { return !fits_signed(record.bias, 32); };
  const bool drops = std::ranges::any_of(records, has_bias) && machine.varies("bias", "any");
  const bool cuts = std::ranges::any_of(records, has_wide_bias) && machine.varies("bias", "beyond 32 bits");
  for (ScaleRecord& record : records) record.bias = drops ? 0 : cuts ? sign_extend(record.bias, 32) : record.bias;
}

Image vary_padding(Machine& machine, Image image, int32_t zero_point) {
  if (!image.window.is_padded() || !machine.varies("padding", "any")) return image;
  const Window inner = image.window;
  Image padded{inner, image.depth};
  for (WindowAxis* axis : {&padded.window.rows, &padded.window.columns}) {
    axis->input += std::exchange(axis->pad_before, 0) + std::exchange(axis->pad_after, 0);
  }
  const Extent extent{padded.window.rows.input, padded.window.columns.input, image.depth};
  check_size(extent, "IFM");
  padded.values.assign(extent.size(), -zero_point);
  for (int64_t y = 0; y < inner.rows.input && inner.columns.input > 0; ++y) {
    std::copy_n(image.pixel(y, 0), inner.columns.input * image.depth,
                &padded.values[((inner.rows.pad_before + y) * extent.width + inner.columns.pad_before) * image.depth]);
  }
  return padded;
}

bool is_one_over_area(int64_t multiplier, int shift, const Window& window) {
  const double product = std::ldexp(static_cast<double>(multiplier), -shift) * static_cast<double>(window.taps());
  return window.taps() > 1 && std::fabs(product - 1) < 1e-4;
}

void fit_to_32_bits(Machine& machine, std::span<int64_t> values, Overflow overflow) {
  if (all_fit(values, 32)) return;
  const bool wraps = (overflow == Overflow::kWraps) != machine.varies("overflow", "beyond 32 bits");
  for (int64_t& value : values) {
    value = wraps ? sign_extend(value, 32) : std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
  }
}

void vary_clamp(Machine& machine, std::span<int64_t> values, int64_t min, int64_t max) {
  if (!machine.lists_conditions()) return;
  if (!all_fit(values, 32) && machine.varies("overflow", "beyond 32 bits")) {
    for (int64_t& value : values) value = sign_extend(value, 32);
  }
  const auto is_outside = [&](int64_t value) { return value < min || value > max; };
  if (std::ranges::any_of(values, is_outside) && machine.varies("overflow", "clamped")) {
    const int64_t count = max - min + 1;
    for (int64_t& value : values) value = min + ((value % count - min % count) % count + count) % count;
  }
}

}  // namespace tosafuzz::npu_sim
