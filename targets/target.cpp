#include "targets/target.h"

#include <charconv>

#include "targets/makers.h"

namespace tosafuzz::targets {
namespace {

/// Removes and returns what precedes the first `separator`, or everything.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

void append_to_list(std::string& list, std::string_view item) {
  list += fmt::format("{}{}", list.empty() ? "" : ", ", item);
}

}  // namespace

TargetOptions::TargetOptions(std::string_view pairs) {
  while (!pairs.empty()) {
    std::string_view pair = take_until(pairs, ',');
    if (!pair.contains('=')) fail(ErrorKind::kBadInput, "expected key=value, but found '{}'", pair);
    const std::string_view key = take_until(pair, '=');
    if (!pairs_.emplace(key, pair).second) fail(ErrorKind::kBadInput, "'{}' is given twice", key);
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

std::vector<std::string_view> peer_names() {
  std::vector<std::string_view> names;
  for (const Maker& maker : kMakers) {
    if (maker.is_peer) names.push_back(maker.name);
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
