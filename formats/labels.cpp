#include "formats/labels.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <map>
#include <optional>

#include "formats/encoding.h"
#include "formats/error.h"

namespace tosafuzz::formats {
namespace {

struct LabelRow {
  int64_t line;
  std::vector<std::string_view> cells;
};

std::optional<double> number_in(std::string_view cell) {
  double value = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), value);
  return error == std::errc() && end == cell.end() ? std::optional(value) : std::nullopt;
}

bool is_number_cell(std::string_view cell) { return number_in(cell).has_value(); }

/// Cells are separated by the first kind that the line has outside quotes: semicolons or tabs, commas, or blanks.
std::vector<std::string_view> cells_of(std::string_view line) {
  constexpr std::string_view kAround = " \t\"'[]\xC2\xA0\x1A";
  const auto next = [&](std::string_view separators, size_t at) {
    for (bool is_quoted = false; at < line.size() && (is_quoted || !separators.contains(line[at])); ++at) {
      is_quoted = is_quoted != (line[at] == '"');
    }
    return at;
  };
  const std::string_view separators = next(";\t", 0) < line.size() ? ";\t" : next(",", 0) < line.size() ? "," : " ";
  std::vector<std::string_view> cells;
  for (size_t at = 0; at < line.size();) {
    const size_t end = next(separators, at);
    std::string_view cell = line.substr(at, end - at);
    cell.remove_prefix(std::min(cell.find_first_not_of(kAround), cell.size()));
    if (!cell.empty() || separators != " ") cells.push_back(cell.substr(0, cell.find_last_not_of(kAround) + 1));
    at = end + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::vector<LabelRow> rows_of(std::string_view text) {
  std::vector<LabelRow> rows;
  int64_t number = 1;
  for (size_t at = 0; at < text.size(); ++number) {
    const size_t end = std::min(text.find_first_of("\r\n", at), text.size());
    const std::string_view line = text.substr(at, end - at);
    at = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    if (auto cells = cells_of(line.substr(0, line.find('#'))); !cells.empty()) {
      rows.push_back({number, std::move(cells)});
    }
  }
  return rows;
}

int64_t label_at(const LabelRow& row, size_t column) {
  const std::string_view cell = column < row.cells.size() ? row.cells[column] : "";
  const double value = number_in(cell).value_or(-1);
  if (value < 0 || value > INT32_MAX || value != std::floor(value)) {
    fail(ErrorKind::kBadInput, "line {}: '{:.40}' is no class number", row.line, cell);
  }
  return static_cast<int64_t>(value);
}

std::optional<size_t> column_with_heading(std::span<const LabelRow> headings) {
  constexpr std::array<std::string_view, 6> kNames{"label", "labels", "class", "class_id", "target", "y"};
  for (const LabelRow& row : headings) {
    for (size_t column = 0; row.cells.size() > 1 && column < row.cells.size(); ++column) {
      if (std::ranges::count(kNames, to_lower(std::string(row.cells[column]))) > 0) return column;
    }
  }
  return std::nullopt;
}

std::string stem_of(std::string_view name) {
  return std::filesystem::path(name.substr(name.find_last_of("/\\") + 1)).stem();
}

/// The rows of the files, or all rows if no other column than that of the labels names the first row's file.
std::vector<LabelRow> rows_for(std::span<const std::string> files, std::span<const LabelRow> rows, size_t labels) {
  std::map<std::string, size_t> places;
  for (const std::string& file : files) places.emplace(stem_of(file), places.size());
  const std::vector<std::string_view>& first = rows.front().cells;
  size_t column = 0;
  while (column < first.size() && (column == labels || !places.contains(stem_of(first[column])))) ++column;
  if (column == first.size()) return {rows.begin(), rows.end()};
  if (places.size() < files.size()) fail(ErrorKind::kBadInput, "it names files, but several samples have one name");
  std::vector<LabelRow> ordered(files.size());
  for (const LabelRow& row : rows) {
    const std::string_view name = column < row.cells.size() ? row.cells[column] : "";
    const auto place = places.find(stem_of(name));
    if (place == places.end() || !ordered[place->second].cells.empty()) {
      fail(ErrorKind::kBadInput, "line {}: '{:.60}' names no sample, or one that has a label already", row.line, name);
    }
    ordered[place->second] = row;
  }
  std::erase_if(ordered, [](const LabelRow& row) { return row.cells.empty(); });
  return ordered;
}

}  // namespace

std::vector<int64_t> parse_labels(std::string_view file, std::span<const std::string> files) {
  const std::string text = to_utf8(file);
  const std::vector<LabelRow> all = rows_of(text);
  const auto first =
      std::ranges::find_if(all, [](const LabelRow& row) { return std::ranges::any_of(row.cells, is_number_cell); });
  if (first == all.end()) fail(ErrorKind::kBadInput, "it holds no class number");
  const std::span rows(first, all.end());
  std::optional<size_t> column = column_with_heading({all.begin(), first});
  std::vector<int64_t> labels;
  if (!column && rows.size() == 1) {
    for (size_t k = 0; k < first->cells.size(); ++k) labels.push_back(label_at(*first, k));
    return labels;
  }
  if (!column) {
    for (const LabelRow& row : rows) {
      if (std::ranges::count_if(row.cells, is_number_cell) < 2) continue;
      fail(ErrorKind::kBadInput, "line {}: it has several numbers; give the right column the heading 'label'",
           row.line);
    }
  }
  const size_t chosen = column.value_or(std::ranges::find_if(first->cells, is_number_cell) - first->cells.begin());
  for (const LabelRow& row : rows_for(files, rows, chosen)) labels.push_back(label_at(row, chosen));
  return labels;
}

}  // namespace tosafuzz::formats
