#include "triage/finding.h"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "formats/file.h"
#include "tosa/case.h"

namespace tosafuzz::triage {
namespace {

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

/// One word for a POSIX shell.
std::string shell_word(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return is_alphanumeric(c) || std::string_view("/._-:=,").contains(c); })) {
    return std::string(text);
  }
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

/// The target's own name, without its options.
std::string_view family(const Finding& finding) {
  return std::string_view(finding.target).substr(0, finding.target.find(':'));
}

/// The same with its first option, which is the NPU.
std::string_view configuration(const Finding& finding) {
  return std::string_view(finding.target).substr(0, finding.target.find(','));
}

bool alike(const Finding& a, const Finding& b) {
  return configuration(a) == configuration(b) && a.outcome.kind == b.outcome.kind &&
         a.outcome.stage == b.outcome.stage && a.outcome.doubts == b.outcome.doubts;
}

}  // namespace

void to_json(nlohmann::json& json, const Finding& finding) {
  json = {{"format", kFindingFormat},         {"name", finding.name},           {"kind", name_of(finding.outcome.kind)},
          {"version", finding.version},       {"target", finding.target},       {"stage", finding.outcome.stage},
          {"detail", finding.outcome.detail}, {"count", finding.count},         {"seed", finding.seed},
          {"case", finding.case_number},      {"operators", finding.operators}, {"repeat", finding.repeat}};
  add_certainty(json, finding.outcome);
}

std::string json_text(const nlohmann::json& json) {
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

bool FindingStore::absorb(const Finding& finding) {
  const auto is_alike = [&](const Finding& other) { return alike(finding, other); };
  if (std::ranges::count_if(findings_, is_alike) < kMostAlike) return false;
  ++std::ranges::find_if(findings_, is_alike)->count;
  return true;
}

void FindingStore::add(Finding finding, const TestCase& test) {
  if (absorb(finding)) return;
  finding.name = fmt::format("{}-{}-seed{}-case{}", family(finding), name_of(finding.outcome.kind), finding.seed,
                             finding.case_number);
  std::ranges::replace_if(finding.name, std::not_fn(is_alphanumeric), '-');
  const std::filesystem::path folder = std::filesystem::absolute(folder_ / finding.name).lexically_normal();
  finding.repeat = fmt::format("{} replay {} --target {}", shell_word(program_), shell_word(folder.string()),
                               shell_word(finding.target));
  finding.operators = std::ssize(test.graph.nodes);
  tosa::save_case(folder, test.graph, test.inputs, test.expected);
  if (const Bytes compiled = std::move(finding.outcome.compiled); !compiled.empty()) {
    formats::write_file(folder / "compiled.tflite", compiled);
  }
  finding.outcome.outputs.clear();
  write(finding);
  findings_.push_back(std::move(finding));
}

void FindingStore::flush() const {
  for (const Finding& finding : findings_) {
    if (finding.count > 1) write(finding);
  }
}

void FindingStore::write(const Finding& finding) const {
  formats::write_file(folder_ / finding.name / "finding.json", as_bytes(json_text(finding)));
}

}  // namespace tosafuzz::triage
