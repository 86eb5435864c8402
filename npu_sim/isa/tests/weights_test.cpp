// The decoder and the weight order are also held to Vela's, by the published streams and by the peer tests.

#include "npu_sim/isa/u55_weights.h"
#include "npu_sim/isa/weight_codec.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

namespace u55 = npu_sim::u55;
using npu_sim::decode_weights;
using npu_sim::encode_weights;

TEST(WeightCodec, DecodesWhatVelaEncoded) {
  // Vela 5.2.0's mlw_codec.encode() of these weights, which uses a palette and zero runs.
  std::vector<int16_t> weights(96);
  for (size_t i = 0; i < weights.size(); i += 7) weights[i] = i % 2 == 0 ? 255 : -3;
  const Bytes stream{0x6A, 0x00, 0xDC, 0x13, 0xEE, 0xFF, 0x80, 0xAA, 0xAA, 0xAA, 0xAA, 0xA2, 0xAA, 0x02, 0xA8, 0xAA,
                     0xCA, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF};
  EXPECT_EQ(decode_weights(stream, weights.size()), weights);
  EXPECT_FAILS(kBadStream, "more than the 95 weights", decode_weights(stream, 95));
  EXPECT_FAILS(kBadStream, "ends inside a slice", decode_weights(ByteView(stream).first(8), 96));
}

TEST(WeightCodec, EncodeThenDecodeIsTheIdentity) {
  EXPECT_TRUE(holds_for_all(100, [](ByteView bytes) -> std::string {
    std::vector<int16_t> weights;
    for (size_t i = 1; i < bytes.size(); ++i) {
      weights.push_back(static_cast<int16_t>((bytes[i] - bytes[i - 1]) / (1 << bytes[0] % 9)));
    }
    const Bytes stream = encode_weights(weights);
    return stream.size() % 16 == 0 && decode_weights(stream, weights.size()) == weights ? "" : "they differ";
  }));
}

TEST(WeightCodec, ALongStreamTakesSeveralSlices) {
  std::vector<int16_t> weights(70000, 1);
  weights[40000] = -255;
  EXPECT_EQ(decode_weights(encode_weights(weights), weights.size()), weights);
}

TEST(WeightOrder, TwoCoresShareTheChannelsAlternately) {
  const u55::WeightLayout layout{
      .traversal = npu_sim::Traversal::kDepthwise, .ofm_depth = 3, .kernel = {1, 2, 1}, .block_depth = 16, .cores = 2};
  // Four positions, two of them padding, of eight channels each.
  const std::vector<int16_t> weights{1, 2, 3, 4, 5, 6};
  std::vector<int16_t> even(32);
  std::vector<int16_t> odd = even;
  even[0] = 1, even[1] = 5, even[8] = 2, even[9] = 6;
  odd[0] = 3, odd[8] = 4;
  EXPECT_EQ(order_weights(weight_slots(layout, 0), weights), even);
  EXPECT_EQ(order_weights(weight_slots(layout, 1), weights), odd);

  std::vector<int16_t> dealt(weights.size());
  deal_weights(weight_slots(layout, 0), even, dealt);
  deal_weights(weight_slots(layout, 1), odd, dealt);
  EXPECT_EQ(dealt, weights);
  odd[17] = 7;
  EXPECT_FAILS(kBadStream, "weight 17 of the stream is padding", deal_weights(weight_slots(layout, 1), odd, dealt));
}

TEST(ScaleRecord, IsTenPackedBytes) {
  const npu_sim::ScaleRecord record{-(int64_t{1} << 39) + 1, 0x84030201, 62};
  const Bytes expected{1, 0, 0, 0, 0x80, 1, 2, 3, 0x84, 62};
  Bytes bytes;
  u55::append_scale_record(bytes, record);
  EXPECT_EQ(bytes, expected);
  EXPECT_EQ(u55::read_scale_record(expected.data()), record);
}

}  // namespace
}  // namespace tosafuzz::test
