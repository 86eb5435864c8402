// The shortcuts of the vector path and of addressing, against loops that take one element at a time.

#include "npu_sim/bulk.h"

#include <hwy/targets.h>

#include <set>

#include "formats/noise.h"
#include "npu_sim/image.h"
#include "npu_sim/memory.h"
#include "npu_sim/u55/scaling.h"
#include "npu_sim/u85/scaling.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

/// Runs once for each instruction set that this machine has.
class Bulk : public ::testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  int below(int count) { return static_cast<int>(noise_.below(count)); }

  /// Often an end of the type, or next to 0.
  int64_t number(int bits) {
    const int64_t most = INT64_MAX >> (64 - bits);
    const Ints special{most, -most - 1, 0, -1, 1};
    return below(2) == 0 ? special[below(5)] : sign_extend(noise_.next(), bits);
  }

  /// Whole pixels, in lengths on both sides of what fills vectors.
  Ints values(int64_t channels) {
    const int bits = 2 + below(62);
    Ints list(channels * (1 + below(channels < 8 ? 70 : 3)));
    for (int64_t& value : list) value = number(bits);
    return list;
  }

  int64_t channel_count() { return Ints{1, 1, 2, 3, 16, 37}[below(6)]; }

  formats::Noise noise_{1};
};

INSTANTIATE_TEST_SUITE_P(, Bulk, ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST_P(Bulk, ScalesAsTheU55Does) {
  using npu_sim::u55::Rounder;
  for (int round = 0; round < 2000; ++round) {
    std::vector<npu_sim::ScaleRecord> records(channel_count());
    const int bias_bits = 1 + below(40);
    const int scale_bits = 1 + below(32);
    for (auto& record : records) {
      record = {number(bias_bits), static_cast<uint32_t>(low_bits(number(scale_bits), scale_bits)), below(64)};
    }
    const auto rounding = static_cast<Rounder>(round % 4);
    Ints plain = values(std::ssize(records));
    Ints vector = plain;
    scale_all(plain, records, rounding, kernels::Path::kPlain);
    scale_all(vector, records, rounding, kernels::Path::kVector);
    ASSERT_EQ(vector, plain) << "round " << round;
  }
}

TEST_P(Bulk, ScalesAsTheU85DoesOrDeclines) {
  int taken = 0;
  for (int round = 0; round < 2000; ++round) {
    std::vector<npu_sim::u85::Scaler> scalers;
    std::vector<npu_sim::bulk::Factor> factors;
    const int bias_bits = 1 + below(48);
    const int scale_bits = 1 + below(31);
    for (int64_t left = channel_count(); left > 0; --left) {
      scalers.emplace_back(npu_sim::u85::Scale{static_cast<int64_t>(low_bits(number(scale_bits), scale_bits)),
                                               below(64), below(31), static_cast<npu_sim::u85::Rounding>(round % 6)});
      factors.push_back(scalers.back().factor(number(bias_bits)));
    }
    const Ints before = values(std::ssize(factors));
    const auto zero_point = static_cast<int32_t>(number(17));
    Ints after = before;
    if (!npu_sim::bulk::scale(after, factors, zero_point)) {
      ASSERT_EQ(after, before);
      continue;
    }
    ++taken;
    for (size_t i = 0; i < before.size(); ++i) {
      const npu_sim::u85::Scaler& scaler = scalers[i % scalers.size()];
      const int64_t sum = before[i] + factors[i % factors.size()].bias;
      ASSERT_TRUE(fits_signed(scaler.product(sum), 64) && scaler(sum) + zero_point == after[i]) << "round " << round;
    }
  }
  EXPECT_GT(taken, 800);
  EXPECT_LT(taken, 1800);
}

TEST_P(Bulk, ClampsAndFillsWithNoise) {
  for (int round = 0; round < 100; ++round) {
    Ints list = values(1);
    list.insert(list.begin(), {INT64_MIN, INT64_MAX});
    const auto [min, max] = std::minmax({number(17), number(17)});
    Ints expected = list;
    for (int64_t& value : expected) value = std::clamp(value, min, max) + round;
    npu_sim::bulk::clamp(list, min, max, round);
    ASSERT_EQ(list, expected);

    Bytes bytes(3 * round + 1);
    Bytes noise = bytes;
    npu_sim::bulk::fill_with_noise(bytes, round);
    formats::Noise(round).fill(noise);
    ASSERT_EQ(bytes, noise);
  }
}

TEST(ByteRuns, AreTheSameAsTheirBytesOneByOne) {
  formats::Noise noise(2);
  const auto below = [&](int count) { return static_cast<int64_t>(noise.below(count)); };
  const auto listed = [](const npu_sim::ByteSet& set) {
    Ints bytes;
    for (const npu_sim::ByteRange& range : set.ranges()) {
      EXPECT_TRUE(bytes.empty() || bytes.back() + 1 < range.begin) << "ranges must have gaps between them";
      for (int64_t at = range.begin; at < range.end; ++at) bytes.push_back(at);
    }
    return bytes;
  };
  for (int round = 0; round < 500; ++round) {
    npu_sim::Region region = npu_sim::Region::of_noise(1, 200, 0);
    npu_sim::ByteSet set;
    std::set<int64_t> expected;
    for (int64_t left = 1 + below(4); left > 0; --left) {
      const npu_sim::ByteRuns runs{60 + below(60), 1 + below(9), below(21) - 10, 1 + below(6)};
      set.add(1, runs);
      region.write(runs);
      for (int64_t i = 0; i < runs.count * runs.size; ++i) {
        expected.insert(runs.offset + i / runs.size * runs.step + i % runs.size);
      }
    }
    const int64_t first = below(200), size = below(201 - first);
    ASSERT_EQ(region.is_written(first, size),
              std::distance(expected.lower_bound(first), expected.lower_bound(first + size)) == size);
    npu_sim::ByteSet range;
    range.add({1, first, first + size});
    ASSERT_EQ(listed(intersection(npu_sim::ByteSet(set), range)),
              Ints(expected.lower_bound(first), expected.lower_bound(first + size)));
    ASSERT_EQ(listed(set), Ints(expected.begin(), expected.end()));
    npu_sim::ByteSet unwritten;
    region.find_unwritten({0, 200}, unwritten);
    ASSERT_TRUE(intersection(unwritten, set).empty());
    ASSERT_EQ(listed(unwritten).size() + expected.size(), 200);
  }
  npu_sim::Region region = npu_sim::Region::of_noise(1, 32, 0);
  EXPECT_FAILS(kBadStream, "reads 4 bytes at 0x1e", region.read(npu_sim::ByteRuns{10, 4, 10, 5}));
  EXPECT_FAILS(kBadStream, "writes 4 bytes at -0x1", region.write(npu_sim::ByteRuns{9, 4, -10, 5}));
}

TEST(Bands, OfAnImageGiveThoseRowsOfTheResults) {
  formats::Noise noise(3);
  const auto below = [&](int64_t count) { return static_cast<int64_t>(noise.below(count)); };
  const auto axis = [&] {
    npu_sim::WindowAxis made{
        .outputs = 1 + below(9), .kernel = 1 + below(4), .stride = 1 + below(3), .dilation = 1 + below(2)};
    const int64_t span = (made.outputs - 1) * made.stride + made.dilated_kernel();
    made.pad_before = below(2) * below(span + 1);
    made.pad_after = below(2) * below(span - made.pad_before + 1);
    made.input = span - made.pad_before - made.pad_after;
    return made;
  };
  for (int round = 0; round < 1000; ++round) {
    const npu_sim::Window window{axis(), axis(), static_cast<npu_sim::Upscale>(below(3))};
    const npu_sim::FeatureMap map =
        npu_sim::made_dense({.name = "IFM", .extent = window.ifm_extent(1 + below(3)), .zero_point = 9});
    Bytes bytes(map.extent.size());
    noise.fill(bytes);
    npu_sim::Memory memory = npu_sim::empty_memory();
    memory[0] = npu_sim::Region(0, bytes);
    const npu_sim::Options options{.band_elements = 1 + below(20)};
    npu_sim::Evidence evidence;
    npu_sim::Machine machine(npu_sim::npu_named("ethos-u55-128"), memory, options, evidence);
    std::vector<int16_t> values(window.taps() * map.extent.depth);
    std::ranges::generate(values, [&] { return static_cast<int16_t>(below(255) - 127); });
    npu_sim::Weights weights(values);

    const npu_sim::Extent extent{window.rows.outputs, window.columns.outputs, 1};
    const npu_sim::Bands bands(machine, extent, window.inputs_per_pixel(map.extent.depth), nullptr);
    const npu_sim::ImageSource source = open_image(machine, map, window, bands);
    Ints products;
    Ints maxima;
    bands.for_each([&](const npu_sim::Box& box) {
      const npu_sim::Image band = image_for(machine, source, box);
      std::ranges::copy(dense_products(band, weights, kernels::Path::kVector), std::back_inserter(products));
      std::ranges::copy(window_maxima(band), std::back_inserter(maxima));
    });
    const npu_sim::Image image = image_for(machine, source, box_of(extent));
    ASSERT_EQ(products, dense_products(image, weights, kernels::Path::kPlain)) << describe(window);
    ASSERT_EQ(maxima, window_maxima(image)) << describe(window);
  }
}

TEST_P(Bulk, MovesEachElementOfABoxToItsPlaceInTilesAndBricks) {
  for (int round = 0; round < 500; ++round) {
    npu_sim::FeatureMap map{.extent = {1 + below(5), 1 + below(5), 1 + below(40)},
                            .bytes = 1 << below(3),
                            .bricks = below(2) == 0,
                            .zero_point = below(9),
                            .left_width = 1 + below(5),
                            .top_height = {1 + below(5), 1 + below(5)},
                            .bases = {10000, 30000, 50000, 70000}};
    map.is_signed = map.bytes == 4 || below(2) == 0;
    map.stride_x = (map.bricks ? 16 : map.extent.depth + below(2)) * map.bytes;
    map.stride_c = 5 * map.stride_x;
    map.stride_y = (below(2) == 0 ? 15 : -15) * map.stride_x / (map.bricks ? 1 : 3);
    npu_sim::Box box = box_of(map.extent);
    for (npu_sim::Interval& axis : box) {
      axis.first = below(static_cast<int>(axis.end));
      axis.end -= below(static_cast<int>(axis.size()));
    }
    Ints given(extent_of(box).size());
    std::ranges::generate(given, [&] { return number(40); });
    npu_sim::Region region(0, Bytes(80000));
    write_box(region, map, box, given.data());

    const Ints read = npu_sim::Input(region, map).broadcast<int64_t>(box);
    const npu_sim::ByteRange hull = hull_of(map);
    for (int64_t i = 0; i < std::ssize(given); ++i) {
      const int64_t c = box[2].first + i % box[2].size();
      const int64_t x = box[1].first + i / box[2].size() % box[1].size();
      const int64_t y = box[0].first + i / box[2].size() / box[1].size();
      const bool is_right = x >= map.left_width;
      const bool is_low = y >= map.top_height[is_right];
      const int64_t address = map.bases[is_right + 2 * is_low] +
                              (is_low ? y - map.top_height[is_right] : y) * map.stride_y +
                              (is_right ? x - map.left_width : x) * map.stride_x +
                              (map.bricks ? c / 16 * map.stride_c + c % 16 * map.bytes : c * map.bytes);
      ASSERT_TRUE(hull.begin <= address && address + map.bytes <= hull.end) << "round " << round;
      ASSERT_EQ(load_le(&region.contents()[address], map.bytes), low_bits(given[i], map.bits())) << "round " << round;
      ASSERT_EQ(read[i], map.narrow(given[i]) - map.zero_point) << "round " << round;
    }
  }
}

}  // namespace
}  // namespace tosafuzz::test
