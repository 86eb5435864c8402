#include "formats/file.h"

#include "formats/noise.h"
#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

TEST(File, WritesIntoNewFoldersAndLeavesNothingElse) {
  const TempFolder folder;
  folder.write("a b/é/file", "old");
  EXPECT_EQ(read_text(folder.write("a b/é/file", "new")), "new");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / "a b/é"), {}), 1);
}

TEST(File, WritesThroughALink) {
  const TempFolder folder;
  std::filesystem::create_symlink(folder.write("real", "old"), folder / "link");
  folder.write("link", "new");
  EXPECT_EQ(read_text(folder / "real"), "new");
}

TEST(File, ErrorsNameThePathAndTheCause) {
  const TempFolder folder;
  EXPECT_FAILS(kBadInput, "absent: cannot read: No such file", formats::read_file(folder / "absent"));
  EXPECT_FAILS(kBadInput, "Is a directory", formats::read_file(folder.path()));
  folder.write("file", "");
  EXPECT_FAILS(kBadInput, "cannot make the folder", folder.write("file/below", "x"));
}

TEST(File, AHugeFileIsRefusedUnread) {
  const TempFolder folder;
  std::filesystem::resize_file(folder.write("sparse", ""), uint64_t{1} << 32);
  EXPECT_FAILS(kBadInput, "larger than the limit", formats::read_file(folder / "sparse"));
}

TEST(Text, ControlCharactersAreEscaped) { EXPECT_EQ(printable("a\n\x1b[0mé"), "a\\x0a\\x1b[0mé"); }

TEST(Noise, IsSplitMix64) {
  // The algorithm's published first outputs for seed 1234567.
  formats::Noise noise(1234567);
  EXPECT_EQ(noise.next(), 6457827717110365317U);
  EXPECT_EQ(noise.next(), 3203168211198807973U);
}

}  // namespace
}  // namespace tosafuzz::test
