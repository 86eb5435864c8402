#include "targets/vela/flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <sstream>

#include "formats/error.h"

namespace tosafuzz::targets::vela {
namespace {

constexpr auto kFlags = std::to_array<Flag>({
    {"npu", "--accelerator-config"},
    {"config", "--config"},
    {"system", "--system-config"},
    {"memory", "--memory-mode"},
    {"optimise", "--optimise"},
    {"arena", "--arena-cache-size"},
    {"allocator", "--tensor-allocator"},
    {"alignment", "--cpu-tensor-alignment"},
    {"cop", "--cop-format"},
    {"io", "--separate-io-regions", "separate"},
    {"output", "--output-format"},
    {"core", "--debug-force-legacy-core", "legacy"},
    {"core", "--debug-force-regor", "regor"},
});

/// Vela's parser takes any unambiguous beginning of a flag.
const Flag* flag_named(std::string_view name) {
  const auto begins_so = [&](const Flag& flag) { return flag.name.starts_with(name); };
  return std::ranges::count_if(kFlags, begins_so) == 1 ? &*std::ranges::find_if(kFlags, begins_so) : nullptr;
}

}  // namespace

std::span<const Flag> all_flags() { return std::span(kFlags).first(kFlags.size() - 2); }

std::span<const std::string_view> drawn_flags() {
  static constexpr auto kDrawn = std::to_array<std::string_view>(
      {"--disable-chaining", "--disable-fwd", "--disable-cascading", "--disable-buffering", "--disable-ifm-reuse",
       "--verbose-all", "--enable-debug-db", "--ignore-ops=CONV_2D", "--ignore-ops=ADD", "--ignore-ops=RESHAPE",
       "--ignore-ops=CONCATENATION"});
  return kDrawn;
}

Options with_flags_lifted(Options options) {
  std::istringstream stream{std::string(value_of(options, "args"))};
  const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
  std::vector<std::string> rest;
  for (size_t i = 0; i < words.size(); ++i) {
    const size_t equals = words[i].find('=');
    const Flag* flag = flag_named(std::string_view(words[i]).substr(0, equals));
    if (flag == nullptr) {
      rest.push_back(words[i]);
      continue;
    }
    std::string value(flag->implied);
    if (value.empty() && equals == std::string::npos && i + 1 == words.size()) {
      fail(ErrorKind::kBadInput, "args: {} needs a value", flag->name);
    }
    if (value.empty()) value = equals != std::string::npos ? words[i].substr(equals + 1) : words[++i];
    if (flag->key == "config" && value == "Arm/vela.ini") continue;
    if (const auto [entry, is_new] = options.emplace(flag->key, value); entry->second != value) {
      fail(ErrorKind::kBadInput, "{} is both '{}' and, in args, '{}'", flag->key, entry->second, value);
    }
  }
  options["args"] = fmt::to_string(fmt::join(rest, " "));
  if (rest.empty()) options.erase("args");
  return options;
}

}  // namespace tosafuzz::targets::vela
