#include "reports/columns.h"

#include <algorithm>

#include "formats/error.h"

namespace tosafuzz::reports {

std::string aligned(const std::vector<Cells>& rows, std::string_view alignment) {
  if (rows.size() < 2) return {};
  std::vector<size_t> widths(alignment.size());
  for (const Cells& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text = "\n";
  for (const Cells& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string gap(widths[i] - row[i].size(), ' ');
      line += (alignment[i] == '<' ? row[i] + gap : gap + row[i]) + "  ";
    }
    text += printable(line.substr(0, line.find_last_not_of(' ') + 1)) + "\n";
  }
  return text;
}

}  // namespace tosafuzz::reports
