#include <hwy/targets.h>

#include "formats/noise.h"
#include "kernels/filter.h"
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
  using Filter = kernels::Filter<uint8_t>;
  constexpr int32_t kUntouched = 12345;
  for (const int64_t count : {1, 5, 10, 53}) {
    for (const int64_t depth : {1, 3, 4, 21}) {
      for (const int64_t channels : {int64_t{1}, int64_t{16}, int64_t{47}, depth}) {
        const auto wide_image = draw(2 * count + 9 + depth + kernels::kImageSlack, 0, 255);
        const auto wide_weights = draw(channels * 3 * depth, -128, 127);
        const std::vector<uint8_t> image(wide_image.begin(), wide_image.end());
        const std::vector<int8_t> weights(wide_weights.begin(), wide_weights.end());
        const bool depthwise = channels == depth;
        Ints origins, want;
        for (int64_t w = 0; w < count; ++w) {
          origins.push_back(2 * w);
          for (int64_t c = 0; c < channels; ++c) {
            want.push_back(-7);
            for (int64_t i = 0; i < 3 * depth; ++i) {
              const int64_t element = image[2 * w + taps_[i / depth] + i % depth] - 200;
              if (!depthwise || i % depth == c) want.back() += element * weights[depthwise ? i : c * 3 * depth + i];
            }
          }
        }
        want.resize(want.size() + kernels::kMaxLanes, kUntouched);
        std::vector<int32_t> sums(want.size(), kUntouched);
        (depthwise ? Filter::depthwise : Filter::dense)({weights.data(), 3, depth}, std::vector<int32_t>(channels, -7),
                                                        200)
            .apply({image.data(), origins, taps_, depth}, sums.data());
        EXPECT_EQ(widened(sums), want) << count << " windows, " << depth << " deep, " << channels << " channels";
      }
    }
  }
}

TEST_P(Kernels, AddOffset) {
  for (const int64_t count : {1, 64, 131}) {
    const auto values = draw(count, -128, 127);
    const std::vector<int8_t> from(values.begin(), values.end());
    std::vector<uint8_t> bytes(count);
    std::vector<int16_t> words(count);
    kernels::add_offset(from.data(), count, 128, bytes.data());
    kernels::add_offset(from.data(), count, -127, words.data());
    for (int64_t i = 0; i < count; ++i) {
      EXPECT_EQ(bytes[i], values[i] + 128);
      EXPECT_EQ(words[i], values[i] - 127);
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
