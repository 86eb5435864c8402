#include <hwy/targets.h>

#include <cmath>

#include "formats/noise.h"
#include "kernels/depthwise.h"
#include "kernels/filter.h"
#include "kernels/float_filter.h"
#include "kernels/instruction_sets.h"
#include "kernels/scaler.h"
#include "kernels/windows.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

/// Runs once for each instruction set that this machine has.
class Kernels : public ::testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  std::vector<int16_t> draw(int64_t count, int min, int max) {
    std::vector<int16_t> values(count);
    for (int16_t& value : values) value = static_cast<int16_t>(min + static_cast<int>(noise_.below(max - min + 1)));
    return values;
  }

  int64_t below(int64_t count) { return static_cast<int64_t>(noise_.below(count)); }

  /// A quarter of them are the ends of the type.
  std::vector<int8_t> bytes(int64_t count) {
    std::vector<int8_t> values(count);
    for (int8_t& value : values) value = static_cast<int8_t>(below(4) == 0 ? 127 + below(2) : below(256));
    return values;
  }

  /// Seven overlapping windows, with taps that do not ascend.
  kernels::Windows windows(int64_t depth, int min, int max) {
    image_ = draw(depth + 22 + kernels::kImageSlack, min, max);
    return {image_.data(), origins_, taps_, depth};
  }

  /// `element(window, channel)` for every result.
  static Ints expected(int64_t channels, const std::function<int64_t(int64_t, int64_t)>& element) {
    Ints values;
    for (int64_t i = 0; i < 7 * channels; ++i) values.push_back(element(i / channels, i % channels));
    return values;
  }

  static Ints widened(const std::vector<int32_t>& values) { return {values.begin(), values.end()}; }
  int64_t at(int64_t window, int64_t tap, int64_t d) const { return image_[origins_[window] + taps_[tap] + d]; }

  Ints dot_products(int64_t depth, const std::vector<int16_t>& weights, int64_t start) const {
    return expected(std::ssize(weights) / (3 * depth), [&](int64_t w, int64_t c) {
      int64_t sum = start;
      for (int64_t i = 0; i < 3 * depth; ++i) sum += at(w, i / depth, i % depth) * weights[c * 3 * depth + i];
      return sum;
    });
  }

  formats::Noise noise_{1};
  std::vector<int16_t> image_;
  Ints origins_{0, 1, 2, 5, 8, 12, 13};
  Ints taps_{9, 0, 4};
};

INSTANTIATE_TEST_SUITE_P(, Kernels, ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST_P(Kernels, TheChosenInstructionSetIsUsed) {
  EXPECT_STREQ(kernels::instruction_set(), hwy::TargetName(GetParam()));
}

TEST_P(Kernels, DotProducts) {
  for (const int64_t depth : {1, 2, 7, 32}) {
    for (const int64_t channels : {1, 8, 15, 17, 33}) {
      const auto weights = draw(channels * 3 * depth, -255, 255);
      std::vector<int32_t> sums(7 * channels);
      kernels::dot_products(windows(depth, -32768, 32767), weights.data(), std::vector<int32_t>(channels, -9),
                            sums.data());
      EXPECT_EQ(widened(sums), dot_products(depth, weights, -9)) << depth << " deep, " << channels << " channels";
    }
  }
}

TEST_P(Kernels, DotProductsBeyond32Bits) {
  for (const int64_t depth : {100, 257, 1001}) {
    const auto weights = draw(9 * depth, 254, 255);
    Ints sums(21);
    kernels::dot_products(windows(depth, -32768, -32767), weights.data(), int64_t{32768} * 255,
                          Ints(3, int64_t{1} << 40), sums.data());
    EXPECT_EQ(sums, dot_products(depth, weights, int64_t{1} << 40)) << depth << " deep";
  }
}

TEST_P(Kernels, DepthwiseSumsAndMaxima) {
  for (const int64_t depth : {1, 8, 19}) {
    const kernels::Windows w = windows(depth, -32768, 32767);
    const auto weights = draw(3 * depth, -255, 255);
    const Ints products = expected(depth, [&](int64_t i, int64_t d) {
      return 5 + at(i, 0, d) * weights[d] + at(i, 1, d) * weights[depth + d] + at(i, 2, d) * weights[2 * depth + d];
    });
    std::vector<int32_t> out(7 * depth);
    kernels::depthwise(w, weights.data(), std::vector<int32_t>(depth, 5), out.data());
    EXPECT_EQ(widened(out), products);
    // A bound this high leaves room for two taps at a time.
    Ints wide(7 * depth);
    kernels::depthwise(w, weights.data(), (1 << 30) - 1, Ints(depth, 5), wide.data());
    EXPECT_EQ(wide, products);

    kernels::window_sums(w, out.data());
    EXPECT_EQ(widened(out),
              expected(depth, [&](int64_t i, int64_t d) { return at(i, 0, d) + at(i, 1, d) + at(i, 2, d); }));
    kernels::window_maxima(w, out.data());
    EXPECT_EQ(widened(out),
              expected(depth, [&](int64_t i, int64_t d) { return std::max({at(i, 0, d), at(i, 1, d), at(i, 2, d)}); }));
  }
}

TEST_P(Kernels, FiltersOnBytesWriteNothingPastTheirSums) {
  if (!kernels::has_byte_products()) return;  // DotProducts has what such a machine uses.
  constexpr int32_t kUntouched = 12345;
  for (const int64_t count : {1, 5, 10, 101}) {
    for (const int64_t depth : {1, 3, 4, 21}) {
      for (const int64_t channels : {1, 16, 47, 80, 100}) {
        const auto image = bytes(2 * count + 9 + depth + kernels::kImageSlack);
        const auto weights = bytes(channels * 3 * depth);
        const int8_t zero = bytes(1).front();
        Ints origins, want;
        for (int64_t w = 0; w < count; ++w) {
          origins.push_back(2 * w);
          for (int64_t c = 0; c < channels; ++c) {
            want.push_back(-7);
            for (int64_t i = 0; i < 3 * depth; ++i) {
              want.back() += int64_t{image[2 * w + taps_[i / depth] + i % depth] - zero} * weights[c * 3 * depth + i];
            }
          }
        }
        want.resize(want.size() + kernels::kMaxLanes, kUntouched);
        std::vector<int32_t> sums(want.size(), kUntouched);
        kernels::Filter<int8_t>::dense({weights.data(), 3, depth}, std::vector<int32_t>(channels, -7), zero)
            .apply({image.data(), origins, taps_, depth}, sums.data());
        EXPECT_EQ(widened(sums), want) << count << " windows, " << depth << " deep, " << channels << " channels";
      }
    }
  }
}

TEST_P(Kernels, DepthwiseRowsOfAnySizeWithPaddingOnEverySide) {
  for (int round = 0; round < 400; ++round) {
    kernels::DepthwiseFilter::Sizes s{.channels = Ints{1, 3, 8, 16, 24, 35}[below(6)],
                                      .kernel_height = round % 2 == 0 ? 3 : 1 + below(9),
                                      .kernel_width = round % 2 == 0 ? 3 : 1 + below(5),
                                      .inputs = 1 + below(20),
                                      .outputs = 1 + below(20),
                                      .stride = 1 + below(2) * below(3),
                                      .dilation = 1 + below(2),
                                      .pad_before = below(4)};
    const auto weights = bytes(s.kernel_height * s.kernel_width * s.channels);
    const int8_t zero = bytes(1).front();
    std::vector<std::vector<int8_t>> image(s.kernel_height);
    std::vector<const int8_t*> rows;
    for (std::vector<int8_t>& row : image) {
      row = bytes(s.inputs * s.channels);
      rows.push_back(below(4) == 0 ? nullptr : row.data());
    }
    Ints want(s.outputs * s.channels, 11);
    for (int64_t i = 0; i < std::ssize(want); ++i) {
      for (int64_t tap = 0, c = i % s.channels; tap < s.kernel_height * s.kernel_width; ++tap) {
        const int8_t* row = rows[tap / s.kernel_width];
        const int64_t x = i / s.channels * s.stride + tap % s.kernel_width * s.dilation - s.pad_before;
        if (row != nullptr && x >= 0 && x < s.inputs) {
          want[i] += int64_t{row[x * s.channels + c] - zero} * weights[tap * s.channels + c];
        }
      }
    }
    const kernels::DepthwiseFilter filter(s, weights.data(), std::vector<int32_t>(s.channels, 11), zero);
    std::vector<int32_t> scratch(filter.scratch_size()), sums(want.size() + kernels::kMaxLanes);
    filter.apply(rows.data(), scratch.data(), sums.data());
    sums.resize(want.size());
    ASSERT_EQ(widened(sums), want) << "round " << round;
  }
}

TEST_P(Kernels, ScalerFollowsEachChannelsFormulaUpToItsLimit) {
  int taken = 0;
  for (int round = 0; round < 600; ++round) {
    std::vector<kernels::Scaler::Channel> channels(Ints{1, 3, 16, 35}[below(4)]);
    for (kernels::Scaler::Channel& channel : channels) {
      const auto shift = static_cast<int>(round % 3 == 0 ? 1 + below(63) : 32 + below(31));
      const int64_t half = int64_t{1} << (shift - 1), second = round % 2 == 0 ? 0 : half >> (1 + below(2)) & INT32_MAX;
      channel = {below(3) == 0 ? INT32_MAX : below(INT32_MAX), half - second, half + second, shift};
    }
    if (std::ranges::count(channels, 0, kernels::Scaler::limit_of) > 0) continue;
    ++taken;
    const auto zero_point = static_cast<int32_t>(below(256) - 128);
    const kernels::Scaler::Ends ends{.output_zp = zero_point, .min = below(2) == 0 ? zero_point : -128, .max = 127};
    std::vector<int32_t> values(channels.size() * (1 + below(300 / channels.size())));
    std::vector<int8_t> want(values.size()), found(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      const auto& channel = channels[i % channels.size()];
      const int64_t most = kernels::Scaler::limit_of(channel) - 1;
      // The small values are those that the clamp leaves.
      const int64_t small = std::min(most, int64_t{300} << std::max(channel.shift - 31, 0));
      const int64_t value = (below(4) == 0 ? most : below(small + 1)) * (2 * below(2) - 1);
      const Int128 sum = Int128{value} * channel.multiplier + (value < 0 ? channel.if_negative : channel.otherwise);
      values[i] = static_cast<int32_t>(value);
      want[i] = static_cast<int8_t>(std::clamp<Int128>((sum >> channel.shift) + zero_point, ends.min, ends.max));
    }
    kernels::Scaler(channels, ends).apply(values.data(), std::ssize(values), found.data());
    ASSERT_EQ(found, want) << "round " << round;
  }
  EXPECT_GT(taken, 400);
  EXPECT_EQ(kernels::Scaler::limit_of({1, (1 << 20) - 1, 1 << 20, 21}), 0) << "ties away from zero";
  EXPECT_EQ(kernels::Scaler::limit_of({int64_t{1} << 31, 0, 0, 40}), 0);
}

TEST_P(Kernels, FloatSumsHaveTheBitsOfALoopInOrder) {
  const auto numbers = [&](int64_t count) {
    std::vector<double> all(count);
    for (double& x : all) {
      x = std::ldexp(static_cast<double>(below(1 << 30) - (1 << 29)) / 3, static_cast<int>(below(40)) - 50);
    }
    return all;
  };
  for (const int64_t channels : {1, 7, 16, 27, 45}) {
    for (const bool is_depthwise : {false, true}) {
      const int64_t depth = is_depthwise ? 1 : 5;
      const auto image = numbers(channels + 30 + kernels::kImageSlack), weights = numbers(channels * 3 * depth);
      const kernels::FloatFilter filter({is_depthwise, channels, 3, depth, 3 * depth, 1}, weights.data());
      for (const std::optional<double> least : {std::optional<double>(), std::optional(0.25)}) {
        std::vector<double> want(7 * channels), sums(want.size() + kernels::kMaxLanes);
        for (int64_t i = 0; i < std::ssize(want); ++i) {
          for (int64_t k = 0, c = i % channels; k < 3 * depth; ++k) {
            const double weight = weights[c * 3 * depth + k];
            want[i] += image[origins_[i / channels] + taps_[k / depth] + (is_depthwise ? c : k % depth)] *
                       (least ? std::max(std::fabs(weight), *least) : weight);
          }
        }
        filter.apply({image.data(), origins_, taps_, is_depthwise ? channels : depth}, least, sums.data());
        sums.resize(want.size());
        EXPECT_EQ(sums, want) << channels << " channels";
      }
    }
  }
}

TEST_P(Kernels, AddOffsetAndAddEntries) {
  std::array<int32_t, 256> first{}, second{};
  for (auto* table : {&first, &second}) std::ranges::generate(*table, [&] { return below(INT32_MAX) - (1 << 30); });
  for (const int64_t count : {1, 64, 1031}) {
    const auto a = bytes(count), b = bytes(count);
    std::vector<int16_t> words(count);
    std::vector<int32_t> sums(count);
    kernels::add_offset(a.data(), count, -127, words.data());
    add_entries(kernels::ByteTable(first), a.data(), kernels::ByteTable(second), b.data(), count, sums.data());
    for (int64_t i = 0; i < count; ++i) {
      ASSERT_EQ(words[i], a[i] - 127);
      ASSERT_EQ(sums[i], first[a[i] + 128] + second[b[i] + 128]);
    }
  }
}

TEST_P(Kernels, WidenLookUpAndNarrow) {
  const auto indices = draw(37, -2, 1);
  const std::vector<int32_t> table{0x1280, -1, 0x10000, 0x7F};
  std::vector<int32_t> lanes(indices.size());
  kernels::widen(indices.data(), 2, 37, lanes.data());
  kernels::look_up(&table[2], lanes.data(), 37);
  std::vector<int8_t> bytes(indices.size());
  kernels::narrow(lanes.data(), 37, 1, bytes.data());
  kernels::widen(bytes.data(), 1, 37, lanes.data());
  const Ints low_bytes{-128, -1, 0, 127};
  for (size_t i = 0; i < lanes.size(); ++i) EXPECT_EQ(lanes[i], low_bytes[indices[i] + 2]);
}

}  // namespace
}  // namespace tosafuzz::test
