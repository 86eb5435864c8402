#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "formats/bytes.h"
#include "formats/error.h"
#include "formats/file.h"

// What the tests of all folders share.
namespace tosafuzz::test {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Ints = std::vector<int64_t>;

std::filesystem::path source_folder();

/// Public models and streams: $TOSAFUZZ_DATA, or shared/data beside the checkout.
std::filesystem::path data_folder();

/// The folders in `folder`, in order of name.
std::vector<std::filesystem::path> folders_in(const std::filesystem::path& folder);

/// Whether a test must fail, and not be skipped, for the lack of data or of a peer.
bool is_data_required();

/// A fixture for tests that read the data folder. Without it they are skipped, or fail under TOSAFUZZ_REQUIRE_DATA=1.
class WithData : public ::testing::Test {
 protected:
  void SetUp() override;
};

class TempFolder : public formats::TemporaryFolder {
 public:
  std::filesystem::path operator/(std::string_view name) const { return path() / name; }
  std::filesystem::path write(std::string_view name, std::string_view contents) const;
};

std::string read_text(const std::filesystem::path& path);

/// Passes if `body` throws an Error of this kind whose message holds `text`.
::testing::AssertionResult fails(ErrorKind kind, std::string_view text, const std::function<void()>& body);

/// A seeded RapidCheck property of a sequence of bytes, which is shrunk on failure. `problem` returns what is wrong, or
/// an empty string.
::testing::AssertionResult holds_for_all(int cases, const std::function<std::string(ByteView)>& problem);

}  // namespace tosafuzz::test

/// EXPECT_FAILS(kBadInput, "part of the message", expression)
#define EXPECT_FAILS(kind, text, ...) \
  EXPECT_TRUE(::tosafuzz::test::fails(::tosafuzz::ErrorKind::kind, text, [&] { static_cast<void>(__VA_ARGS__); }))
