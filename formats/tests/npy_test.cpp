#include "formats/npy.h"

#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

using formats::Array;
using formats::convert;
using formats::NumberType;
using formats::parse_npy;

constexpr NumberType kInt8{'i', 1};
constexpr NumberType kInt16{'i', 2};

Bytes npy(std::string_view header, const Bytes& data, uint8_t version = 1) {
  Bytes file{0x93, 'N', 'U', 'M', 'P', 'Y', version, 0};
  append_le(file, header.size(), version == 1 ? 2 : 4);
  file.insert(file.end(), header.begin(), header.end());
  file.insert(file.end(), data.begin(), data.end());
  return file;
}

TEST(Npy, WritesTheBytesThatNumPyDoes) {
  std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  header.resize(117, ' ');
  EXPECT_EQ(write_npy(kInt16, {2}, Bytes{1, 0, 254, 255}), npy(header + "\n", {1, 0, 254, 255}));
}

TEST(Npy, ReadsEveryVersionAndRankZero) {
  for (const uint8_t version : {1, 2, 3}) {
    const Array array = parse_npy(npy(R"({"shape": (), "fortran_order": False, "descr": "|i1"})", {7}, version));
    EXPECT_EQ(array.type, kInt8);
    EXPECT_THAT(array.shape, IsEmpty());
    EXPECT_THAT(array.data, ElementsAre(7));
  }
}

TEST(Npy, ReadsBigEndianAndFortranOrder) {
  EXPECT_THAT(parse_npy(npy("{'descr': '>i2', 'fortran_order': False, 'shape': (2,)}", {1, 2, 3, 4})).data,
              ElementsAre(2, 1, 4, 3));
  EXPECT_THAT(parse_npy(npy("{'descr': '|i1', 'fortran_order': True, 'shape': (2L, 3L)}", {1, 4, 2, 5, 3, 6})).data,
              ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Npy, RefusesEveryTruncation) {
  const Bytes file = write_npy(kInt16, {2, 2}, Bytes(8));
  for (size_t size = 0; size < file.size(); ++size) EXPECT_FAILS(kBadInput, "", parse_npy(ByteView(file).first(size)));
}

TEST(Npy, RefusesWhatItCannotHold) {
  EXPECT_FAILS(kBadInput, "'|O'", parse_npy(npy("{'descr': '|O', 'fortran_order': False, 'shape': ()}", {})));
  EXPECT_FAILS(kBadInput, "lacks", parse_npy(npy("{'descr': '|i1'}", {})));
  EXPECT_FAILS(kBadInput, "cut short",
               parse_npy(npy("{'descr': '<i8', 'fortran_order': False, 'shape': (4611686018427387904, 4)}", {})));
}

TEST(Array, ConvertsIntegersThatFit) {
  EXPECT_THAT(convert({kInt16, {1, 2}, {0x80, 0xFF, 127, 0}}, kInt8, {2}).data, ElementsAre(0x80, 127));
  EXPECT_THAT(convert({{'u', 1}, {1}, {200}}, kInt16, {1}).data, ElementsAre(200, 0));
  EXPECT_FAILS(kBadInput, "element 1 is 128, which does not fit int8",
               convert({kInt16, {2}, {0, 0, 128, 0}}, kInt8, {2}));
  EXPECT_FAILS(kBadInput, "does not fit bool", convert({kInt8, {1}, {2}}, {'b', 1}, {1}));
}

TEST(Array, AWrongShapeOrTypeNamesBothSides) {
  EXPECT_FAILS(kBadInput, "holds int8[2,3], but int8[3,2] is expected",
               convert({kInt8, {2, 3}, Bytes(6)}, kInt8, {3, 2}));
  EXPECT_FAILS(kBadInput, "holds float16[1], but int16[1]", convert({{'f', 2}, {1}, Bytes(2)}, kInt16, {1}));
}

TEST(Array, IntegersOfTheOtherSignAreTakenByValue) {
  EXPECT_THAT(convert({{'u', 1}, {2}, {0, 127}}, kInt8, {2}).data, ElementsAre(0, 127));
  EXPECT_FAILS(kBadInput, "element 1 is 200, which does not fit int8", convert({{'u', 1}, {2}, {0, 200}}, kInt8, {2}));
  EXPECT_FAILS(kBadInput, "element 0 is -1, which does not fit uint8", convert({kInt8, {1}, {255}}, {'u', 1}, {1}));
}

}  // namespace
}  // namespace tosafuzz::test
