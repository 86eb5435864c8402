#include "formats/limits.h"

#include "formats/encoding.h"
#include "formats/zip.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

using formats::Limit;

TEST(Limits, ChangeAllAtOnceOrNotAtAll) {
  const std::string usual = formats::current_limits();
  {
    const formats::ScopedLimits changed("file=1.5K, loop_trips = 7,tensor=2GiB,");
    EXPECT_EQ(limit(Limit::kFile), 1536);
    EXPECT_EQ(limit(Limit::kLoopTrips), 7);
    EXPECT_EQ(limit(Limit::kTensor), INT32_MAX);
    EXPECT_FAILS(kBadInput, "'fiel=1' is not NAME=VALUE with a limit's name: file, ",
                 formats::set_limits("loop-trips=9,fiel=1"));
    EXPECT_FAILS(kBadInput, "is not NAME=VALUE", formats::set_limits("file"));
    EXPECT_FAILS(kBadInput, "the limit 'file' needs a size", formats::set_limits("file=-1"));
    EXPECT_FAILS(kBadInput, "at most 1024, not 1025", formats::set_limits("nesting=1025"));
    EXPECT_EQ(limit(Limit::kLoopTrips), 7);

    check_limit(Limit::kLoopTrips, 7, formats::kBeyondLimit, "it has more");
    EXPECT_FAILS(kUnsupported, "it has more than the limit of 7 trips; raise it with --limit loop-trips=N",
                 check_limit(Limit::kLoopTrips, 8, formats::kBeyondLimit, "it has more"));
    EXPECT_FAILS(kBadInput, "the most that 'tensor' can be", fail_at_limit(Limit::kTensor, ErrorKind::kBadInput, ""));
  }
  EXPECT_EQ(formats::current_limits(), usual);
}

TEST(Limits, TheManualListsEach) {
  const std::string manual = read_text(source_folder() / "docs/files.md");
  const std::string all = "," + formats::current_limits();
  for (size_t at = 0; at != std::string::npos; at = all.find(',', at + 1)) {
    EXPECT_THAT(manual, HasSubstr(fmt::format("\n| `{}` | ", all.substr(at + 1, all.find('=', at) - at - 1))));
  }
}

TEST(Limits, AZipBombIsRefusedByItsStatedSize) {
  Bytes archive = formats::read_file(source_folder() / "corpora/libfuzzer/npz/0");
  ASSERT_EQ(formats::ZipReader(archive).read("cmd_data.npy").size(), 1076);
  store<uint32_t>(&archive[as_text(archive).find("PK\1\2") + 24], 1 << 29);
  EXPECT_FAILS(kBadInput, "--limit unfolding=", formats::ZipReader(archive).read("cmd_data.npy"));
}

TEST(Encoding, AByteOrderMarkDecides) {
  using namespace std::string_view_literals;
  for (const std::string_view file : {"aé😀"sv, "\xEF\xBB\xBF\x61é😀"sv, "\xFF\xFE\x61\0\xE9\0\x3D\xD8\0\xDE"sv,
                                      "\xFE\xFF\0\x61\0\xE9\xD8\x3D\xDE\0"sv}) {
    EXPECT_EQ(formats::to_utf8(file), "aé😀");
  }
  EXPECT_FAILS(kBadInput, "damaged at byte 4", formats::to_utf8("\xFF\xFE\x61\0\x62"sv));
}

}  // namespace
}  // namespace tosafuzz::test
