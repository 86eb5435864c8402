#include "tosa/serializer/converters.h"

#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

using tosa::DType;
using tosa::Tensor;

struct Example {
  DType dtype;
  Ints values;
  Bytes bytes;
};

std::vector<Example> examples() {
  return {{DType::kBool, {1, 0}, {1, 0}},
          {DType::kInt4, {1, -2, 3}, {0xE1, 0x03}},
          {DType::kInt4, {-7, 7}, {0x79}},
          {DType::kInt8, {-128, 127}, {0x80, 0x7F}},
          {DType::kInt16, {-32768, 0x1234}, {0, 0x80, 0x34, 0x12}},
          {DType::kInt32, {-2, 0x12345678}, {0xFE, 0xFF, 0xFF, 0xFF, 0x78, 0x56, 0x34, 0x12}},
          {DType::kInt48, {-2, 0x7FFF80000001}, {0xFE, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 1, 0, 0, 0x80, 0xFF, 0x7F}},
          {DType::kInt48, {-(int64_t{1} << 47)}, {0, 0, 0, 0, 0, 0x80}},
          {DType::kInt64, {INT64_MIN + 1}, {1, 0, 0, 0, 0, 0, 0, 0x80}},
          {DType::kShape, {0x0102030405060708}, {8, 7, 6, 5, 4, 3, 2, 1}}};
}

TEST(Converters, AreLittleEndianBothWays) {
  for (const auto& [dtype, values, bytes] : examples()) {
    const tosa::TensorType type{dtype, {std::ssize(values)}};
    EXPECT_EQ(pack(Tensor::of(type, values)), bytes) << name_of(dtype);
    EXPECT_EQ(unpack(type, bytes).values(), values) << name_of(dtype);
  }
}

TEST(Converters, AShortBufferIsAnErrorAndALongOneIsNot) {
  for (auto [dtype, values, bytes] : examples()) {
    const tosa::TensorType type{dtype, {std::ssize(values)}};
    const ByteView too_few = ByteView(bytes).first(bytes.size() - 1);
    EXPECT_FAILS(kBadInput, "but only", unpack(type, too_few));
    bytes.insert(bytes.end(), 7, 0xAA);
    EXPECT_EQ(unpack(type, bytes).values(), values);
  }
}

TEST(Converters, ViewAlignedDataAndCopyTheRest) {
  const auto file = std::make_shared<const Bytes>(Bytes{1, 0, 0, 0, 2});
  const Tensor aligned = tosa::unpack({DType::kInt32, {}}, *file, file);
  EXPECT_EQ(aligned.bytes().data(), file->data());
  EXPECT_EQ(tosa::unpack({DType::kInt32, {}}, ByteView(*file).subspan(1), file)[0], 0x02000000);
}

TEST(Converters, UnpackThenPackIsTheIdentity) {
  EXPECT_TRUE(holds_for_all(50, [](ByteView bytes) -> std::string {
    for (const DType dtype : {DType::kInt4, DType::kInt8, DType::kInt16, DType::kInt32, DType::kInt48, DType::kInt64}) {
      const tosa::TensorType type{dtype, {8 * std::ssize(bytes) / info(dtype).bits}};
      if (!std::ranges::equal(pack(unpack(type, bytes)), bytes.first(packed_size(type)))) return to_string(type);
    }
    return {};
  }));
}

}  // namespace
}  // namespace tosafuzz::test
