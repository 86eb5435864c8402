#include "formats/flexbuffer.h"

#include <flatbuffers/flexbuffers.h>

#include "formats/error.h"

namespace tosafuzz::formats {
namespace {

/// A value of `width` bytes at offset `at`. `packed` has its type, above two bits for the width of what it points to.
struct FlexValue {
  ByteView buffer;
  uint64_t at;
  uint64_t width;
  uint64_t packed = 0;

  uint64_t type() const { return packed >> 2; }
  uint64_t bits() const {
    if (width < 1 || width > 8 || at > buffer.size() || width > buffer.size() - at) {
      fail(ErrorKind::kBadInput, "the FlexBuffer is damaged");
    }
    return load_le(&buffer[at], static_cast<int>(width));
  }
  /// Offsets count backwards.
  uint64_t target() const { return at - bits(); }

  std::optional<double> number() const {
    const uint64_t own = bits();
    switch (type()) {
      case flexbuffers::FBT_INT: return static_cast<double>(sign_extend(own, 8 * static_cast<int>(width)));
      case flexbuffers::FBT_UINT:
      case flexbuffers::FBT_BOOL: return static_cast<double>(own);
      case flexbuffers::FBT_FLOAT:
        return width == 8 ? std::bit_cast<double>(own) : std::bit_cast<float>(static_cast<uint32_t>(own));
      default: return std::nullopt;
    }
  }
};

uint64_t flex_bits(ByteView buffer, uint64_t at, uint64_t width) { return FlexValue{buffer, at, width}.bits(); }

/// A buffer ends with its root: the value, its packed type, and its width.
FlexValue flex_root(ByteView buffer) {
  const uint64_t width = flex_bits(buffer, buffer.size() - 1, 1);
  return {buffer, buffer.size() - 2 - width, width, flex_bits(buffer, buffer.size() - 2, 1)};
}

/// Before a map's values stand the offset of its keys, their width, and its size. After the values stand their types.
std::optional<double> flex_lookup(const FlexValue& map, std::string_view key) {
  if (map.type() != flexbuffers::FBT_MAP) return std::nullopt;
  const ByteView buffer = map.buffer;
  const uint64_t width = uint64_t{1} << (map.packed & 3);
  const uint64_t values = map.target();
  const uint64_t size = flex_bits(buffer, values - width, width);
  const uint64_t key_width = flex_bits(buffer, values - 2 * width, width);
  const uint64_t keys = FlexValue{buffer, values - 3 * width, width}.target();
  for (uint64_t i = 0; i < size; ++i) {
    const uint64_t name = FlexValue{buffer, keys + i * key_width, key_width}.target();
    if (name < buffer.size() && as_text(buffer.subspan(name)).starts_with(std::string(key) + '\0')) {
      return FlexValue{buffer, values + i * width, width, flex_bits(buffer, values + size * width + i, 1)}.number();
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<int64_t> flexbuffer_integer(ByteView buffer) {
  const auto read = [&] {
    const FlexValue root = flex_root(buffer);
    const bool is_integer = root.type() == flexbuffers::FBT_INT || root.type() == flexbuffers::FBT_UINT;
    return is_integer ? std::optional(static_cast<int64_t>(root.bits())) : std::nullopt;
  };
  return attempt(read).value_or(std::nullopt);
}

std::optional<double> flexbuffer_entry(ByteView buffer, std::string_view key) {
  return attempt([&] { return flex_lookup(flex_root(buffer), key); }).value_or(std::nullopt);
}

}  // namespace tosafuzz::formats
