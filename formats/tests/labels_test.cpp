#include "formats/labels.h"

#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

using formats::parse_labels;

TEST(Labels, AreReadAsPeopleSaveThem) {
  for (const char* text : {"3\n0\n11", "\xEF\xBB\xBFlabel\r\n\"3\"\r\n0\r\n\r\n11\r\n", "[3, 0, 11]", "3;0;11;\n",
                           "Test set\n\nid,Label,note\n7,3,a\n8,0\n9,11,b c", "a b.npy;3\nc.npy;0\nd.npy;11",
                           "# from NumPy\n3.000e+00\n0.000e+00\n1.100e+01\n"}) {
    EXPECT_THAT(parse_labels(text), ElementsAre(3, 0, 11)) << text;
  }
}

TEST(Labels, ATableThatNamesTheFilesMayHaveAnyOrder) {
  const std::vector<std::string> files{"set/a2.npy", "set/a10.npy", "set/b.bin"};
  EXPECT_THAT(parse_labels("file,label\nb.wav,5\nC:\\clips\\a10.wav,6\na2,7", files), ElementsAre(7, 6, 5));
  EXPECT_THAT(parse_labels("cat 5\ndog 6\ncat 5", files), ElementsAre(5, 6, 5));
  EXPECT_FAILS(kBadInput, "line 2: 'c' names no sample", parse_labels("b,5\nc,6\na2,7", files));
}

TEST(Labels, WhatIsUnclearIsRefused) {
  EXPECT_FAILS(kBadInput, "it holds no class number", parse_labels("cat\ndog"));
  EXPECT_FAILS(kBadInput, "line 3: '1,876' is no class number", parse_labels("file,label\na,1\nb,\"1,876\""));
  EXPECT_FAILS(kBadInput, "line 2: '0.5' is no class number", parse_labels("1\n0.5"));
  EXPECT_FAILS(kBadInput, "line 1: it has several numbers", parse_labels("0,3\n1,4"));
}

}  // namespace
}  // namespace tosafuzz::test
