#include "targets/target_string.h"

#include <fmt/format.h>

#include <charconv>

#include "formats/error.h"
#include "formats/paths.h"

namespace tosafuzz::targets {
namespace {

bool may_hold_commas(std::string_view key) { return names_file(key) || key == "args"; }

bool starts_with_key(std::string_view text) {
  const size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-");
  return end != 0 && end != std::string_view::npos && text[end] == '=';
}

}  // namespace

bool names_file(std::string_view key) {
  return key == "path" || key == "supports" || key == "config" || key == "file" || key == "driver";
}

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
      if (next == ',' && may_hold_commas(key) && pairs.starts_with(',')) {
        pairs.remove_prefix(1);
      } else if (next == ',' && (!may_hold_commas(key) || pairs.empty() || starts_with_key(pairs))) {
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

std::string target_string(std::string_view name, const std::vector<std::string>& pairs) {
  return fmt::format("{}{}{}", name, pairs.empty() ? "" : ":", fmt::join(pairs, ","));
}

std::string without_folders(std::string_view target) {
  const auto pairs = attempt([&] { return split_pairs(pairs_in(target)); });
  if (!pairs) return formats::without_local_paths(target);
  std::vector<std::string> texts;
  for (const auto& [key, value] : *pairs) {
    texts.push_back(pair_text(
        key, names_file(key) ? std::filesystem::path(value).filename().string() : formats::without_local_paths(value)));
  }
  return target_string(program_of(target), texts);
}

TargetKeys::TargetKeys(std::string_view pairs) {
  for (const auto& [key, value] : split_pairs(pairs)) {
    const bool is_new = pairs_.emplace(key, names_file(key) ? formats::expand_home(value) : value).second;
    if (!is_new) fail(ErrorKind::kBadInput, "'{}' is given twice", key);
  }
}

std::optional<std::string> TargetKeys::take(const std::string& key) {
  known_keys_.push_back(key);
  auto pair = pairs_.extract(key);
  return pair ? std::optional(std::move(pair.mapped())) : std::nullopt;
}

int64_t number_for(std::string_view key, std::string_view text, int64_t min, int64_t max) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < min || value > max) {
    fail(ErrorKind::kBadInput, "{} needs a whole number from {} to {}, not '{}'", key, min, max, text);
  }
  return value;
}

void TargetKeys::check_all_taken() const {
  if (pairs_.empty()) return;
  fail(ErrorKind::kBadInput, "unknown key '{}'; this target has {}", pairs_.begin()->first,
       known_keys_.empty() ? "none" : fmt::to_string(fmt::join(known_keys_, ", ")));
}

}  // namespace tosafuzz::targets
