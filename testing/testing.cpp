#include "testing/testing.h"

#include <algorithm>
#include <cstdlib>

#include "formats/file.h"

namespace tosafuzz::test {
namespace {

namespace fs = std::filesystem;

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

fs::path source_folder() { return TOSAFUZZ_SOURCE_DIR; }

fs::path data_folder() {
  const std::string chosen = environment("TOSAFUZZ_DATA");
  return chosen.empty() ? source_folder().parent_path() / "shared" / "data" : fs::path(chosen);
}

std::vector<fs::path> folders_in(const fs::path& folder) {
  std::vector<fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory()) folders.push_back(entry.path());
  }
  std::ranges::sort(folders);
  return folders;
}

bool is_data_required() { return environment("TOSAFUZZ_REQUIRE_DATA") == "1"; }

void WithData::SetUp() {
  if (formats::is_folder(data_folder())) return;
  if (is_data_required()) FAIL() << "no test data at " << data_folder();
  GTEST_SKIP() << "no test data at " << data_folder();
}

fs::path TempFolder::write(std::string_view name, std::string_view contents) const {
  formats::write_file(path() / name, as_bytes(contents));
  return path() / name;
}

std::string read_text(const fs::path& path) { return std::string(as_text(formats::read_file(path))); }

::testing::AssertionResult fails(ErrorKind kind, std::string_view text, const std::function<void()>& body) {
  const Result<void> result = attempt(body);
  if (result) return ::testing::AssertionFailure() << "no error, but one with '" << text << "' is expected";
  const Error& error = result.error();
  if (error.kind() == kind && error.message().contains(text)) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "kind " << static_cast<int>(error.kind()) << " with '" << error.message()
                                       << "', but kind " << static_cast<int>(kind) << " with '" << text
                                       << "' is expected";
}

}  // namespace tosafuzz::test
