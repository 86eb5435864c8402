#include "targets/target.h"

#include <charconv>

#include "formats/paths.h"
#include "targets/external_tool.h"
#include "targets/makers.h"

namespace tosafuzz::targets {
namespace {

bool names_file(std::string_view key) { return key == "path" || key == "supports"; }

bool starts_with_key(std::string_view text) {
  const size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-");
  return end != 0 && end != std::string_view::npos && text[end] == '=';
}

void append_to_list(std::string& list, std::string_view item) {
  list += fmt::format("{}{}", list.empty() ? "" : ", ", item);
}

}  // namespace

std::vector<std::pair<std::string, std::string>> split_pairs(std::string_view pairs) {
  std::vector<std::pair<std::string, std::string>> list;
  while (!pairs.empty()) {
    const size_t equals = pairs.find_first_of("=,");
    if (equals == std::string_view::npos || pairs[equals] != '=') {
      fail(ErrorKind::kBadInput, "expected key=value, but found '{}'", pairs.substr(0, equals));
    }
    auto& [key, value] = list.emplace_back(pairs.substr(0, equals), "");
    for (pairs.remove_prefix(equals + 1); !pairs.empty();) {
      const char next = pairs.front();
      pairs.remove_prefix(1);
      if (next == ',' && names_file(key) && pairs.starts_with(',')) {
        pairs.remove_prefix(1);
      } else if (next == ',' && (!names_file(key) || pairs.empty() || starts_with_key(pairs))) {
        break;
      }
      value += next;
    }
  }
  return list;
}

std::string pair_text(std::string_view key, std::string_view value) {
  std::string text = fmt::format("{}=", key);
  for (const char c : value) text.append(c == ',' ? 2 : 1, c);
  return text;
}

std::string without_folders(std::string_view target) {
  const auto pairs = attempt([&] { return split_pairs(pairs_in(target)); });
  if (!pairs) return formats::without_local_paths(target);
  std::vector<std::string> texts;
  for (const auto& [key, value] : *pairs) {
    texts.push_back(pair_text(key, names_file(key) ? std::filesystem::path(value).filename().string() : value));
  }
  return target_string(program_of(target), texts);
}

TargetOptions::TargetOptions(std::string_view pairs) {
  for (const auto& [key, value] : split_pairs(pairs)) {
    const bool is_new = pairs_.emplace(key, names_file(key) ? formats::expand_home(value) : value).second;
    if (!is_new) fail(ErrorKind::kBadInput, "'{}' is given twice", key);
  }
}

std::optional<std::string> TargetOptions::take(const std::string& key) {
  append_to_list(known_keys_, key);
  auto pair = pairs_.extract(key);
  return pair ? std::optional(std::move(pair.mapped())) : std::nullopt;
}

std::optional<int64_t> TargetOptions::take_number(const std::string& key, int64_t min, int64_t max) {
  const std::optional<std::string> text = take(key);
  if (!text) return std::nullopt;
  int64_t value = 0;
  const char* last = text->data() + text->size();
  const auto [end, error] = std::from_chars(text->data(), last, value);
  if (error != std::errc() || end != last || value < min || value > max) {
    fail(ErrorKind::kBadInput, "{} needs a whole number from {} to {}, not '{}'", key, min, max, *text);
  }
  return value;
}

void TargetOptions::check_all_taken() const {
  if (pairs_.empty()) return;
  fail(ErrorKind::kBadInput, "unknown key '{}'; this target has {}", pairs_.begin()->first,
       known_keys_.empty() ? "none" : known_keys_);
}

std::vector<std::string_view> external_tool_names() {
  std::vector<std::string_view> names;
  for (const Maker& maker : kMakers) {
    if (maker.is_external) names.push_back(maker.name);
  }
  return names;
}

TargetPtr make_target(std::string_view text) {
  const std::string_view name = program_of(text);
  std::string names;
  for (const Maker& maker : kMakers) {
    append_to_list(names, maker.name);
    if (maker.name != name) continue;
    return with_context(fmt::format("target {}", name), [&] {
      TargetOptions options(pairs_in(text));
      TargetPtr target = maker.make(options);
      options.check_all_taken();
      return target;
    });
  }
  fail(ErrorKind::kBadInput, "unknown target '{}'; the names are {}", name, names);
}

}  // namespace tosafuzz::targets
