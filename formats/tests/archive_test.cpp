#include "formats/archive.h"

#include "testing/testing.h"

namespace tosafuzz::test {
namespace {

using Names = std::map<std::string, std::vector<int64_t>>;

TEST(Archive, KeepsBytesThatAreNoText) {
  const Names names{{std::string("\xFF\0a", 3), {INT64_MIN, 7}}, {"", {}}};
  EXPECT_EQ(formats::unpack<Names>(formats::pack(names)), names);
}

TEST(Archive, RefusesALengthBeforeItAllocates) {
  EXPECT_FAILS(kBadInput, "past the end", formats::unpack<std::string>(formats::pack(uint64_t{1} << 60)));
  EXPECT_FAILS(kBadInput, "damaged", formats::unpack<Names>("abc"));
}

TEST(Archive, AnyByteIsAValidBool) { EXPECT_EQ(std::bit_cast<uint8_t>(formats::unpack<bool>("\x7F")), 1); }

}  // namespace
}  // namespace tosafuzz::test
