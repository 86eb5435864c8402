// The manual's lists against the tables that the program runs on.

#include <ranges>
#include <set>

#include "testing/testing.h"
#include "tosa/operators.h"
#include "tosa/rules.h"
#include "tosa/serializer/layouts.h"

namespace tosafuzz::test {
namespace {

using Cells = std::vector<std::string>;

Cells pieces(std::string_view text, std::string_view separator) {
  Cells list;
  for (const auto piece : std::views::split(text, separator)) list.emplace_back(piece.begin(), piece.end());
  return list;
}

/// The rows of the table whose first heading is this, without their backquotes.
std::vector<Cells> table_in(std::string_view page, const std::string& heading) {
  std::string text = read_text(source_folder() / "docs" / page);
  std::erase(text, '`');
  text.erase(0, text.find("\n| " + heading + " |") + 1);
  std::vector<Cells> rows;
  for (const std::string& line : pieces(text, "\n") | std::views::drop(2)) {
    if (line.empty()) break;
    rows.push_back(pieces(line.substr(2, line.size() - 4), " | "));
  }
  return rows;
}

std::string row_name(const tosa::TypeRow& row) {
  if (row.in == tosa::DType::kNone) return "any";
  std::string name(name_of(row.in));
  if (row.weight != tosa::DType::kNone) name += fmt::format("×{}", name_of(row.weight));
  if (row.out != row.in) name += fmt::format("→{}", name_of(row.out));
  if (row.acc != tosa::DType::kNone && row.acc != row.out) name += fmt::format(" in {}", name_of(row.acc));
  return (row.needs & tosa::part::kUnlisted) != 0 ? "(" + name + ")" : name;
}

TEST(Manual, ListsEveryOperatorWithItsTypeRows) {
  std::map<std::string, std::multiset<std::string>> listed;
  for (const char* heading : {"Operators", "In the draft"}) {
    for (const Cells& cells : table_in("operators.md", heading)) {
      const Cells rows = pieces(cells.at(1), ", ");
      for (const std::string& name : pieces(cells[0], ", ")) listed[name].insert(rows.begin(), rows.end());
    }
  }
  EXPECT_EQ(listed.size(), tosa::all_operators().size());
  for (const tosa::OpInfo& op : tosa::all_operators()) {
    std::multiset<std::string> rows;
    for (const tosa::TypeRow& row : op.rows) rows.insert(row_name(row));
    EXPECT_EQ(listed[std::string(op.name)], rows) << op.name;
  }
}

TEST(Manual, ListsEveryRuleUnderItsVerdict) {
  for (const auto& [heading, kind] :
       {std::pair("Invalid", ErrorKind::kInvalid), {"Unpredictable", ErrorKind::kUnpredictable}}) {
    Cells listed;
    for (const Cells& cells : table_in("operators.md", heading)) listed.push_back(cells.at(0));
    Cells labels;
    for (const Cause& rule : tosa::all_rules()) {
      if (rule.kind == kind) labels.emplace_back(rule.label);
    }
    EXPECT_THAT(listed, ::testing::UnorderedElementsAreArray(labels));
  }
}

TEST(Manual, ListsEveryLayout) {
  Cells listed;
  for (const Cells& cells : table_in("versions.md", "Layout")) listed.push_back(cells.at(0));
  Cells names;
  for (const tosa::Layout& layout : tosa::all_layouts()) names.emplace_back(layout.name);
  EXPECT_EQ(listed, names);
}

TEST(Operators, EachRoleFitsTheSpecificationsNameForItsOperand) {
  using enum tosa::Role;
  const std::map<std::string_view, tosa::Role> roles{
      {"weight", kWeights}, {"weight_data", kWeights}, {"bias", kBias}, {"indices", kIndices}, {"shift", kShift}};
  for (const tosa::OpInfo& op : tosa::all_operators()) {
    for (const tosa::OperandInfo& operand : op.operands) {
      const tosa::Role other = operand.name.ends_with("_zp") ? kZeroPoint : kData;
      EXPECT_EQ(operand.role, roles.contains(operand.name) ? roles.at(operand.name) : other)
          << op.name << " " << operand.name;
    }
  }
}

}  // namespace
}  // namespace tosafuzz::test
