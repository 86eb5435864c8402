#include "formats/error.h"

namespace tosafuzz {

Error Error::in(std::string_view place) const { return {{kind_, label_}, fmt::format("{}: {}", place, message_)}; }

void throw_formatted(Cause cause, fmt::string_view format, fmt::format_args args) {
  throw Error(cause, fmt::vformat(format, args));
}

void unsupported(std::string_view what) { fail({ErrorKind::kUnsupported, what}, "not supported: {}", what); }

std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (code < 0x20 || code == 0x7F) {
      result += fmt::format("\\x{:02x}", code);
    } else {
      result += c;
    }
  }
  return result;
}

}  // namespace tosafuzz
