#include "formats/pickle.h"

#include <optional>
#include <set>

#include "formats/error.h"

namespace tosafuzz::formats {
namespace {

struct Opcode {
  uint8_t code = 0;
  /// A number, or the contents of a string or of bytes.
  ByteView argument;
};

/// The opcodes are those of Python's pickletools module that NumPy uses for arrays of dictionaries.
class OpcodeReader {
 public:
  explicit OpcodeReader(ByteView pickle) : rest_(pickle) {}

  Opcode next() {
    const uint8_t code = take(1)[0];
    const auto is_among = [&](std::string_view codes) { return codes.contains(static_cast<char>(code)); };
    if (is_among("\x80hqK")) return {code, take(1)};
    if (is_among("M")) return {code, take(2)};
    if (is_among("jrJ")) return {code, take(4)};
    if (is_among("\x95G")) return {code, take(8)};
    if (is_among("\x8c\x8a"
                 "C")) {
      return {code, take(take(1)[0])};
    }
    if (is_among("XB")) return {code, take(load<uint32_t>(take(4).data()))};
    if (is_among("c")) return {code, take(as_text(rest_).find('\n', as_text(rest_).find('\n') + 1) + 1)};
    if (is_among("\x85\x86\x87\x88\x89\x93\x94()]}NRabestu.")) return {code};
    fail(ErrorKind::kBadInput, "the pickle has the unexpected opcode {:#04x}", code);
  }

 private:
  ByteView take(size_t size) {
    if (size > rest_.size()) fail(ErrorKind::kBadInput, "the pickle is cut short");
    const ByteView taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  ByteView rest_;
};

}  // namespace

std::vector<Bytes> pickled_arrays(ByteView pickle, std::string_view key) {
  OpcodeReader reader(pickle);
  std::vector<Bytes> arrays;
  std::set<uint64_t> memos_of_key;
  uint64_t memos = 0;
  bool was_key = false;
  std::optional<ByteView> last_bytes;
  // An array's state is a tuple that ends with a bool and the elements.
  bool is_in_value = false;
  bool is_in_state = false;
  for (Opcode op = reader.next(); op.code != '.'; op = reader.next()) {
    const auto number = [&] { return load_le(op.argument.data(), static_cast<int>(op.argument.size())); };
    bool is_key = false;
    switch (op.code) {
      case 0x8c:  // SHORT_BINUNICODE
      case 'X': is_key = as_text(op.argument) == key; break;
      case 0x94:  // MEMOIZE
        if (was_key) memos_of_key.insert(memos);
        ++memos;
        break;
      case 'q':  // BINPUT
      case 'r':
        if (was_key) memos_of_key.insert(number());
        break;
      case 'h':  // BINGET
      case 'j':
        is_key = memos_of_key.contains(number());
        // Python shares only empty bytes between arrays.
        last_bytes = ByteView();
        break;
      case 'C':  // SHORT_BINBYTES
      case 'B': last_bytes = op.argument; break;
      case 0x88:  // NEWTRUE or NEWFALSE: the array's order, which stands before its elements.
      case 0x89:
        last_bytes.reset();
        is_in_state = true;
        break;
      case 't':  // TUPLE
        if (is_in_value && is_in_state && last_bytes) {
          arrays.emplace_back(last_bytes->begin(), last_bytes->end());
          is_in_value = false;
        }
        break;
      default: is_in_state = is_in_state && op.code == 0x95;  // A FRAME may begin anywhere.
    }
    is_in_value = is_in_value || is_key;
    was_key = is_key;
  }
  return arrays;
}

}  // namespace tosafuzz::formats
