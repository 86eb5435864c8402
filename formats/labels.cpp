#include "formats/labels.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <utility>
#include "formats/encoding.h"
#include "formats/error.h"

namespace tosafuzz::formats {

std::vector<int64_t> parse_labels(std::string_view file) {
  constexpr std::string_view kBetween = " \t,;\"'[]\xC2\xA0\x1A";
  const std::string text = to_utf8(file);
  std::vector<int64_t> labels;
  int64_t rows = 0;
  bool has_long_row = false;
  bool may_be_heading = true;
  int64_t number = 1;
  for (size_t at = 0; at < text.size(); ++number) {
    const size_t end = std::min(text.find_first_of("\r\n", at), text.size());
    std::string_view line = std::string_view(text).substr(at, end - at);
    at = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
    line = line.substr(0, line.find('#'));
    const size_t before = labels.size();
    for (size_t start = 0; (start = line.find_first_not_of(kBetween)) != std::string_view::npos;) {
      const std::string_view word = line.substr(start, line.find_first_of(kBetween, start) - start);
      line.remove_prefix(start + word.size());
      double value = -1;
      const bool is_number = std::from_chars(word.begin(), word.end(), value).ptr == word.end();
      if (std::exchange(may_be_heading, false) && !is_number && std::isalpha(static_cast<unsigned char>(word[0])) != 0)
        break;
      if (!is_number || value < 0 || value > INT32_MAX || value != std::floor(value)) {
        fail(ErrorKind::kBadInput, "line {}: '{:.40}' is no class number", number, word);
      }
      labels.push_back(static_cast<int64_t>(value));
    }
    rows += labels.size() > before ? 1 : 0;
    has_long_row = has_long_row || labels.size() > before + 1;
    if (has_long_row && rows > 1)
      fail(ErrorKind::kBadInput, "line {}: a file of several lines must have one label on each", number);
  }
  return labels;
}

}  // namespace tosafuzz::formats
