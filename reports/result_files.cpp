#include "reports/result_files.h"

#include "formats/file.h"
#include "formats/json.h"

namespace tosafuzz::reports {
namespace {

bool is_own_result(std::string_view name, std::string_view text) {
  // A power cut can leave an empty one.
  if (text.empty()) return true;
  if (name == "junit.xml") return text.contains("<testsuites name=\"tosafuzz");
  if (name == "summary.md") return text.starts_with("## tosafuzz");
  if (name == "index.html") {
    return text.contains("<title>tosafuzz</title>\n<script type=\"application/json\" id=\"data\">");
  }
  const nlohmann::json json = attempt([&] { return formats::parse_json(text); }).value_or(nullptr);
  const char* key = name == "summary.json"    ? "shards"
                    : name == "coverage.json" ? "coverage"
                    : name == "known.json"    ? "faults"
                                              : "ended";
  return json.contains("format") && json["format"].is_number_integer() && json.contains(key);
}

}  // namespace

std::vector<std::string_view> foreign_files_in(const std::filesystem::path& out) {
  std::vector<std::string_view> names;
  for (const std::string_view name : kResultFiles) {
    std::error_code error;
    if (!std::filesystem::is_regular_file(out / name, error)) continue;
    if (!is_own_result(name, as_text(formats::read_file(out / name)))) names.push_back(name);
  }
  return names;
}

void refuse_foreign_files(const std::filesystem::path& out) {
  const std::vector<std::string_view> names = foreign_files_in(out);
  if (names.empty()) return;
  fail(
      ErrorKind::kBadInput,
      "{}: this is no result of tosafuzz, or a damaged one, and would be overwritten; move it, or choose another --out",
      (out / names.front()).string());
}

}  // namespace tosafuzz::reports
