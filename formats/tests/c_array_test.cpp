#include "formats/c_array.h"

#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

using formats::parse_c_array;

TEST(CArray, ReadsEachSpellingOfAByte) {
  EXPECT_THAT(parse_c_array(R"(char a[] = {0x1F, 31u, 037, 0b11, -1, (uint8_t)7, 'A', '\n', /* 1, */ +2, // 3,
  };)"),
              ElementsAre(31, 31, 31, 3, 255, 7, 65, 10, 2));
  EXPECT_THAT(parse_c_array(R"(char a[] = "A\x01" "\0\377";)"), ElementsAre(65, 1, 0, 255));
  EXPECT_THAT(parse_c_array("0x01, 0x02,\n0x03"), ElementsAre(1, 2, 3));
}

TEST(CArray, WideElementsAreLittleEndian) {
  EXPECT_THAT(parse_c_array("const uint32_t a[] ALIGN(16) = {0x04030201};"), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(parse_c_array("std::array<int16_t, 1> a{-2};"), ElementsAre(254, 255));
}

TEST(CArray, TheModelIsPickedFromAmongOtherArrays) {
  EXPECT_THAT(parse_c_array(R"(float scales[] = {0.5f}; int sizes[] = {1, 2}; char arena[4096] = {0};
      char model[] = {0, 0, 0, 0, 'T', 'F', 'L', '3'};)"),
              ElementsAre(0, 0, 0, 0, 'T', 'F', 'L', '3'));
}

TEST(CArray, WhatIsUnclearIsRefused) {
  EXPECT_FAILS(kBadInput, "defines no array", parse_c_array("extern const char model[];"));
  EXPECT_FAILS(kBadInput, "2 arrays and no model, such as a and b", parse_c_array("char a[] = {1}; char b[] = {2};"));
  EXPECT_FAILS(kBadInput, "cut short", parse_c_array("char a[] = {1, 2,"));
  EXPECT_FAILS(kBadInput, "line 2: expected a number of 8 bits", parse_c_array("char a[] = {1,\n256};"));
  EXPECT_FAILS(kBadInput, "found '#if X'", parse_c_array("char a[] = {1,\n#if X\n2,\n#endif\n};"));
  EXPECT_FAILS(kBadInput, "it has 3 elements, but its size is 2", parse_c_array("char a[2] = {1, 2, 3};"));
  EXPECT_FAILS(kBadInput, "unfolds", parse_c_array("char a[99999999999] = {1, 2, 3, 4, 5, 6, 7, 8};"));
}

}  // namespace
}  // namespace tosafuzz::test
