#include "triage/signature.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <sstream>

#include "formats/paths.h"
#include "targets/evidence/symbols.h"

namespace tosafuzz::triage {
namespace {

/// Drops the words that hold a number or a name. An assertion's quoted text is the same in every case, so it stays.
std::string skeleton(const std::string& message) {
  const bool is_assertion = message.contains("ssert");
  std::istringstream words(formats::without_local_paths(message));
  std::string text;
  for (std::string word; words >> word;) {
    if (!is_assertion && word.find_first_of("0123456789%'") != std::string::npos) continue;
    text += (text.empty() ? "" : " ") + formats::without_numbers(word);
  }
  return text;
}

/// Only an abort explains itself. The C library's complaints about its heap depend on what a stray write has hit.
bool is_explained_crash(std::string_view detail) {
  constexpr std::array kHeapWords{"free()", "malloc", "realloc", "munmap_chunk", "corrupt", "double free"};
  return (detail.contains("SIGABRT: ") || detail.contains("status 134: ") || detail.contains("ssert") ||
          detail.starts_with(targets::kUndefinedSanitizer)) &&
         std::ranges::none_of(kHeapWords, [&](const char* word) { return detail.contains(word); });
}

/// The innermost function, and the first two that are not in headers. Those hold the helpers that many faults go
/// through.
std::vector<std::string> telling_functions(const targets::Frames& frames) {
  std::vector<std::string> functions;
  int in_sources = 0;
  for (const targets::Frame& frame : frames) {
    // Where a build inlines a function or a lambda, the name may lack its scope. The file takes the place of that.
    const std::string name =
        fmt::format("{}:{}", std::filesystem::path(frame.file).filename().string(), bare_function(frame));
    const bool is_unnamed = bare_function(frame) == "operator()";
    if (is_unnamed || (!functions.empty() && (is_in_header(frame) || functions.back() == name))) continue;
    functions.push_back(name);
    if (!is_in_header(frame) && ++in_sources == 2) break;
  }
  return functions;
}

bool has_frames(const Signatures& seen, Kind kind) {
  return std::ranges::any_of(seen, [&](const Signature& each) { return each.kind == kind && !each.frames.empty(); });
}

}  // namespace

Signature signature_of(const Outcome& failure) {
  const bool has_message =
      failure.kind == Kind::kInternalError || (failure.kind == Kind::kCrash && is_explained_crash(failure.detail));
  return {failure.kind, failure.rule, has_message ? skeleton(failure.detail) : "", failure.is_off_by_one,
          telling_functions(failure.code.frames)};
}

void add_signatures(Signatures& seen, const Signatures& more) {
  for (const Signature& each : more) {
    if (std::ranges::count(seen, each) == 0) seen.push_back(each);
  }
}

bool accounts_for(const Signatures& seen, const Signature& now) {
  const bool frames_count = !now.frames.empty() && has_frames(seen, now.kind);
  return std::ranges::any_of(seen, [&](const Signature& each) {
    return (!frames_count || each.frames == now.frames) && each.kind == now.kind && each.rule == now.rule &&
           each.message == now.message && (now.is_off_by_one || !each.is_off_by_one);
  });
}

bool contradicts(const Signatures& seen, const Signature& now) {
  const auto differs = [&](const Signature& each) { return each.kind == now.kind && !each.message.empty(); };
  return !accounts_for(seen, now) && ((!now.message.empty() && std::ranges::any_of(seen, differs)) ||
                                      (!now.frames.empty() && has_frames(seen, now.kind)));
}

bool is_same_crash(const Signatures& seen, const Signature& now) {
  return now.kind == Kind::kCrash && !now.frames.empty() && std::ranges::count(seen, now) > 0;
}

std::string describe(const Signature& signature) {
  std::string remark =
      signature.rule + (signature.rule.empty() || signature.message.empty() ? "" : ": ") + signature.message;
  if (signature.is_off_by_one) remark += remark.empty() ? "off by one" : ", off by one";
  if (!signature.frames.empty()) remark += fmt::format("{}in {}", remark.empty() ? "" : ", ", signature.frames.front());
  return remark.empty() ? std::string(name_of(signature.kind))
                        : fmt::format("{} ({})", name_of(signature.kind), remark);
}

void to_json(nlohmann::json& json, const Signature& signature) {
  json = {{"kind", name_of(signature.kind)}};
  if (!signature.rule.empty()) json["rule"] = signature.rule;
  if (!signature.message.empty()) json["message"] = signature.message;
  if (signature.is_off_by_one) json["off_by_one"] = true;
  if (!signature.frames.empty()) json["frames"] = signature.frames;
}

void from_json(const nlohmann::json& json, Signature& signature) {
  signature = {kind_named(json.at("kind").get<std::string>()), json.value("rule", ""), json.value("message", ""),
               json.value("off_by_one", false), json.value("frames", std::vector<std::string>())};
}

}  // namespace tosafuzz::triage
