#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include <cctype>
#include "reports/checks.h"

namespace tosafuzz::reports {
namespace {

constexpr size_t kMostRows = 30;
constexpr size_t kMostNotes = 15;
constexpr size_t kLongestCell = 200;

/// Returns the first line of `text`, shortened, and escaped so that it cannot start markup, a link or HTML.
std::string markdown_text(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  std::string result;
  for (const char c : clean_text(line.substr(0, kLongestCell))) {
    const bool could_link = (c == '/' && result.ends_with(':')) || (c == '.' && result.ends_with("www"));
    if (c == '&' || c == '<' || c == '>') {
      result += c == '&' ? "&amp;" : c == '<' ? "&lt;" : "&gt;";
      continue;
    }
    if (could_link || std::string_view("\\`*_[]|~#!$@").contains(c)) result += '\\';
    result += c;
  }
  return line.size() > kLongestCell ? result + "..." : result;
}

/// Returns a link to the ticket, or nothing unless it is a web address. What could end the link is percent-encoded.
std::string ticket_link(std::string_view ticket) {
  if (!ticket.starts_with("https://") && !ticket.starts_with("http://")) return {};
  std::string address;
  for (const char c : ticket) {
    const bool is_plain =
        std::isalnum(static_cast<unsigned char>(c)) != 0 || std::string_view("-._~:/?#@&=+%,;").contains(c);
    address += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return fmt::format(" ([ticket]({}))", address);
}

}  // namespace

std::string to_markdown(const CheckList& list) {
  const auto is_bad = [](const Check* check) {
    return check->status == Check::Status::kFailed || check->status == Check::Status::kBroken;
  };
  std::vector<const Check*> rows;
  for (const Check& check : list.checks) {
    if (check.is_news || is_bad(&check)) rows.push_back(&check);
  }
  std::ranges::stable_sort(rows, std::greater(), is_bad);

  std::string text = fmt::format("## {}\n\n{}.\n", markdown_text(list.title), markdown_text(list.headline));
  if (!rows.empty()) text += "\n| Name | Verdict | Detail |\n|---|---|---|\n";
  for (const Check* check : rows | std::views::take(kMostRows)) {
    text += fmt::format("| {} | {}{} | {} |\n", markdown_text(check->name), markdown_text(check->verdict),
                        ticket_link(check->link), markdown_text(check->detail));
  }
  if (rows.size() > kMostRows) text += fmt::format("\nAnd {} more.\n", rows.size() - kMostRows);
  if (!list.notes.empty()) text += "\n";
  for (const std::string& note : list.notes | std::views::take(kMostNotes)) {
    text += fmt::format("- {}\n", markdown_text(note));
  }
  if (list.notes.size() > kMostNotes) text += fmt::format("- And {} more\n", list.notes.size() - kMostNotes);
  return text;
}

}  // namespace tosafuzz::reports
