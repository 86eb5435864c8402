#include "formats/encoding.h"

#include <iconv.h>

#include <cctype>
#include <cstdint>

#include "formats/error.h"

namespace tosafuzz::formats {

bool is_utf16(std::string_view file) { return file.starts_with("\xFF\xFE") || file.starts_with("\xFE\xFF"); }

std::string to_lower(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::string to_utf8(std::string_view file) {
  if (!is_utf16(file)) return std::string(file.substr(file.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  std::string source(file);
  std::string text(2 * file.size(), '\0');
  char* from = source.data();
  char* to = text.data();
  size_t left = source.size();
  size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    fail(ErrorKind::kBadInput, "the text is UTF-16, which this system cannot convert; save it as UTF-8");
  }
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  if (left > 0) fail(ErrorKind::kBadInput, "the UTF-16 text is damaged at byte {}", source.size() - left);
  text.resize(text.size() - room);
  return text;
}

}  // namespace tosafuzz::formats
