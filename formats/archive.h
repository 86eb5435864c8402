#pragma once

#include <bitset>
#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <spanstream>
#include <sstream>

#include "formats/error.h"

// Values as bytes, for the answers of worker processes and for checkpoints. A type takes part through a member
// serialize(archive), as the cereal library describes. Only the same release can read the bytes.
namespace tosafuzz::formats {

/// An input archive that knows how many bytes are left.
struct ArchiveReader : std::ispanstream, cereal::BinaryInputArchive {
  explicit ArchiveReader(std::string_view bytes)
      : std::ispanstream(std::span<const char>(bytes)), BinaryInputArchive(static_cast<std::istream&>(*this)) {}
};

template <class... Values>
std::string pack(const Values&... values) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive archive(stream);
  archive(values...);
  return std::move(stream).str();
}

/// Reads what pack() made of values of the same types. Throws kBadInput if the bytes do not fit them.
template <class... Values>
void unpack_into(std::string_view bytes, Values&... values) {
  try {
    ArchiveReader reader(bytes);
    reader(values...);
  } catch (const cereal::Exception& error) {
    fail(ErrorKind::kBadInput, "a packed value is damaged: {}", error.what());
  }
}

template <class Value>
Value unpack(std::string_view bytes) {
  Value value{};
  unpack_into(bytes, value);
  return value;
}

/// Packs a value, or the error in its place.
template <class Value>
std::string pack_result(const Result<Value>& result) {
  return result ? pack(std::optional(*result), ErrorKind(), std::string(), std::string())
                : pack(std::optional<Value>(), result.error().kind(), result.error().label(), result.error().message());
}

/// Returns the value that pack_result() has packed, or throws its error.
template <class Value>
Value unpack_result(std::string_view bytes) {
  std::optional<Value> value;
  ErrorKind kind{};
  std::string label;
  std::string message;
  unpack_into(bytes, value, kind, label, message);
  if (!value) fail({kind, label}, "{}", message);
  return std::move(*value);
}

}  // namespace tosafuzz::formats

namespace cereal {

/// cereal allocates a container before it reads the elements, so a length must not exceed the bytes that are left.
template <class Size>
void epilogue(BinaryInputArchive& archive, const SizeTag<Size>& length) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-static-cast-downcast): unpack_into() makes every input archive.
  if (std::cmp_greater(length.size, static_cast<tosafuzz::formats::ArchiveReader&>(archive).rdbuf()->in_avail())) {
    throw Exception("a length goes past the end");
  }
}

/// cereal would copy the byte, and any value but 0 and 1 is undefined behaviour in a bool.
inline void load(BinaryInputArchive& archive, bool& value) {
  uint8_t byte = 0;
  archive(byte);
  value = byte != 0;
}

/// cereal's own form goes bit by bit, which is too slow for what a worker sends with every case.
template <class Archive, size_t Bits>
void serialize(Archive& archive, std::bitset<Bits>& bits) {
  static_assert(Bits % 64 == 0, "damaged bytes could set bits past the end");
  archive(binary_data(&bits, sizeof bits));
}

}  // namespace cereal
