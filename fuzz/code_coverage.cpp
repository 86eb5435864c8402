#include "fuzz/code_coverage.h"

#include <fstream>

#include "formats/error.h"
#include "targets/evidence/symbols.h"

namespace tosafuzz::fuzz {
namespace {

constexpr size_t kLongestSourceLine = 160;

/// The lines of a file, which has none if it is not there.
std::vector<std::string> source_lines(const std::filesystem::path& file) {
  std::vector<std::string> lines;
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    const size_t start = std::min(line.find_first_not_of(" \t"), line.size());
    lines.push_back(line.substr(start, std::min(line.find('\r') - start, kLongestSourceLine)));
  }
  return lines;
}

}  // namespace

bool EdgeSet::add(std::span<const targets::Edge> edges) {
  bool has_grown = false;
  for (const targets::Edge edge : edges) {
    if (contains(edge)) continue;
    words_.resize(std::max<size_t>(words_.size(), edge / kWordSpan + 1));
    words_[edge / kWordSpan] |= bit_of(edge);
    has_grown = true;
  }
  return has_grown;
}

std::vector<targets::Edge> EdgeSet::lacking(std::span<const targets::Edge> edges) const {
  std::vector<targets::Edge> rest;
  std::ranges::copy_if(edges, std::back_inserter(rest), [&](targets::Edge edge) { return !contains(edge); });
  return rest;
}

results::Reaches CodeCoverage::lines(const targets::SourceScope& scope) const {
  const std::vector<targets::Edge> edges = targets::all_edges(module);
  const std::vector<targets::Frames> places = places_of(module, scope, edges);
  std::map<std::string, std::map<int64_t, bool>> files;
  for (size_t i = 0; i < edges.size(); ++i) {
    for (const targets::Frame& place : places[i]) files[place.file][place.line] |= reached.contains(edges[i]);
  }
  results::Reaches reaches;
  for (const auto& [file, lines] : files) {
    const std::vector<std::string> text = scope.root.empty() ? decltype(text)() : source_lines(scope.root / file);
    results::Reach& reach = reaches[file] = {std::ssize(lines)};
    for (const auto& [line, is_reached] : lines) {
      if (!is_reached) {
        reach.never.push_back(fmt::format("{} {}", line, line <= std::ssize(text) ? printable(text[line - 1]) : ""));
      }
    }
  }
  return reaches;
}

}  // namespace tosafuzz::fuzz
