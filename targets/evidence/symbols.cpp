#include "targets/evidence/symbols.h"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <map>

#include <fmt/ranges.h>
#include "formats/archive.h"
#include "targets/evidence/shared_log.h"
#include "targets/external_tool.h"
#include "targets/workers.h"

namespace tosafuzz::targets {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::minutes kBinutilsTimeout{20};

/// Runs a shell script on the module, which is its $1, and gives `take` each line of the output.
void run_binutils(const char* script, const fs::path& module, std::string_view input,
                  const std::function<void(const std::string&)>& take) {
  allow_more_time(kBinutilsTimeout);
  const formats::TemporaryFolder folder;
  formats::write_file(folder.path() / "in", as_bytes(input));
  Process process(
      {"/bin/sh", "-c", fmt::format(R"(exec <"$2/in" >"$2/out"; {})", script), "sh", module, folder.path()});
  if (process.wait(std::chrono::steady_clock::now() + kBinutilsTimeout) != 0) {
    fail(ErrorKind::kBadInput, "binutils cannot read the instrumented compiler {}: {:.300}", module.string(),
         process.printed());
  }
  allow_more_time({});
  std::ifstream output(folder.path() / "out");
  for (std::string line; std::getline(output, line);) take(line);
}

/// The file's name within the scope, or an empty string if the file is not the compiler's own.
std::string own_name(const SourceScope& scope, const std::string& file) {
  const fs::path path = fs::path(file).lexically_normal();
  if (file.starts_with("??") || path.stem() == "tosafuzz_evidence") return {};
  if (scope.root.empty() && path.string().starts_with("/usr/")) return {};
  const std::string name =
      scope.root.empty() ? path.parent_path().filename() / path.filename() : path.lexically_relative(scope.root);
  return name.starts_with("..") || matches_any(name, scope.foreign) ? "" : name;
}

std::vector<Frames> look_up(const fs::path& module, const SourceScope& scope, std::span<const uint32_t> addresses) {
  std::vector<Frames> places;
  std::string input;
  for (const uint32_t address : addresses) input += fmt::format("{:x}\n", address);
  std::map<std::string, std::string> names;
  std::optional<std::string> function;
  // Each address is followed by pairs of lines: a function, and FILE:LINE with perhaps a remark.
  run_binutils(R"(addr2line -a -f -i -C -e "$1")", module, input, [&](const std::string& line) {
    if (!function && line.starts_with("0x")) {
      places.emplace_back();
    } else if (!function) {
      function = line;
    } else if (const size_t colon = line.rfind(':'); colon != std::string::npos && !places.empty()) {
      const auto [name, is_new] = names.try_emplace(line.substr(0, colon));
      if (is_new) name->second = own_name(scope, name->first);
      int64_t number = 0;
      std::from_chars(&line[colon + 1], line.data() + line.size(), number);
      if (!name->second.empty() && number > 0) places.back().push_back({short_name(*function), name->second, number});
      function.reset();
    }
  });
  places.resize(addresses.size());
  return places;
}

struct Lookup {
  std::string build;
  std::vector<uint32_t> addresses;
  std::vector<Frames> places;

  void serialize(auto& archive) { archive(build, addresses, places); }
};

SharedLog& shared_places() {
  static SharedLog log;
  return log;
}

}  // namespace

bool matches_any(const std::string& file, std::span<const std::string> patterns) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& each) { return fnmatch(each.c_str(), file.c_str(), 0) == 0; });
}

std::string short_name(std::string_view demangled) {
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  constexpr std::string_view kOperator = "operator";
  std::string name;
  int depth = 0;
  for (size_t i = 0; i < demangled.size(); ++i) {
    const char c = demangled[i];
    if (demangled.substr(i).starts_with(kUnnamed)) {
      i += kUnnamed.size() - 1;
    } else if (depth == 0 && (name == kOperator || name.ends_with("::operator")) &&
               std::string_view("()[]<>=!+-*/%&|^~, ").contains(c)) {
      return name.append(demangled.substr(i, std::min(demangled.find('(', i + 1), demangled.find('<', i + 2)) - i));
    } else if (c == '(' && depth == 0) {
      break;
    } else if (c == '<' || c == '[' || c == '>' || c == ']') {
      depth += c == '<' || c == '[' ? 1 : -1;
    } else if (depth == 0) {
      c == ' ' ? name.clear() : name.push_back(c);
    }
  }
  return name;
}

void share_places() { shared_places(); }

std::vector<Frames> places_of(const fs::path& module, const SourceScope& scope, std::span<const uint32_t> addresses) {
  static std::map<std::string, std::map<uint32_t, Frames>> known;
  const auto learn = [](Lookup lookup) {
    for (size_t i = 0; i < lookup.addresses.size(); ++i) {
      known[lookup.build][lookup.addresses[i]] = std::move(lookup.places[i]);
    }
  };
  for (const std::string_view text : shared_places().news()) learn(formats::unpack<Lookup>(text));
  std::error_code unreadable;  // addr2line will say so.
  Lookup lookup{fmt::format("{} {} {} {}", module.string(),
                            last_write_time(module, unreadable).time_since_epoch().count(), scope.root.string(),
                            fmt::join(scope.foreign, " "))};
  const std::map<uint32_t, Frames>& by_address = known[lookup.build];
  std::ranges::copy_if(addresses, std::back_inserter(lookup.addresses),
                       [&](uint32_t address) { return !by_address.contains(address); });
  if (!lookup.addresses.empty()) {
    lookup.places = look_up(module, scope, lookup.addresses);
    shared_places().add(formats::pack(lookup));
    learn(std::move(lookup));
  }
  std::vector<Frames> places;
  for (const uint32_t address : addresses) places.push_back(by_address.at(address));
  return places;
}

std::vector<Edge> all_edges(const fs::path& module) {
  std::vector<Edge> edges;
  bool follows_call = false;
  run_binutils(R"(objdump -d --no-show-raw-insn "$1" | grep -A1 -E '(call|bl)q?\s.*<__sanitizer_cov_trace_pc>$')",
               module, "", [&](const std::string& line) {
                 const size_t start = std::min(line.find_first_not_of(' '), line.size());
                 Edge address = 0;
                 const auto read = std::from_chars(&line[start], line.data() + line.size(), address, 16);
                 if (follows_call && read.ec == std::errc()) edges.push_back(address);
                 follows_call = line.ends_with("<__sanitizer_cov_trace_pc>");
               });
  std::ranges::sort(edges);
  return edges;
}

}  // namespace tosafuzz::targets
