#include "formats/file.h"

#include "formats/earlier.h"
#include "formats/noise.h"
#include "formats/paths.h"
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

TEST(Paths, LocalFoldersAreLeftOutOfText) {
  const TempFolder folder;
  const std::string file = folder.write("My Work/back end.py", "");
  const std::string gone = folder / "gone/for/good.npy";
  EXPECT_EQ(formats::without_local_paths(fmt::format("File \"{}\", line 3; path={},x=1", file, gone)),
            "File \"back end.py\", line 3; path=good.npy,x=1");
  const std::array roots{folder / "My Work/"};
  EXPECT_EQ(formats::without_local_paths(file + ": no", roots), "My Work/back end.py: no");
  for (const char* text :
       {"%/tmp/conv/output", "'/model/conv1/Conv'", "1 / 2", "a/tmp/b", "https://example.org/tmp/a", "/"}) {
    EXPECT_EQ(formats::without_local_paths(text), text);
  }
}

TEST(SetAside, EachUseHasAFolderOfItsOwn) {
  const TempFolder folder;
  for (const char* text : {"first", "second"}) {
    folder.write("a/b.txt", text);
    formats::SetAside earlier(folder.path());
    earlier.move("absent");
    EXPECT_TRUE(earlier.folder().empty());
    earlier.move("a/b.txt");
  }
  const auto folders = formats::earlier_folders_in(folder.path());
  ASSERT_EQ(folders.size(), 2);
  EXPECT_EQ(read_text(folders[0] / "a/b.txt") + read_text(folders[1] / "a/b.txt"), "secondfirst");
  EXPECT_FALSE(formats::path_exists(folder / "a/b.txt"));
}

}  // namespace
}  // namespace tosafuzz::test
