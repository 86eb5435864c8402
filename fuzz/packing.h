#pragma once

#include <type_traits>
#include <utility>

#include "formats/bytes.h"
#include "formats/error.h"

// Values as bytes, for what passes between a campaign and its workers with every case, where JSON would cost a tenth of
// the time. Only the same build can read them.
namespace tosafuzz::fuzz {

/// Numbers, and whatever else is nothing but its bytes. It must hold no pointer.
template <class T>
concept PlainData = std::is_trivially_copyable_v<T>;

class Packer {
 public:
  template <class... T>
  void operator()(const T&... values) {
    (put(values), ...);
  }
  Bytes finish() && { return std::move(bytes_); }

 private:
  void append(const void* data, size_t size) {
    bytes_.insert(bytes_.end(), static_cast<const uint8_t*>(data), static_cast<const uint8_t*>(data) + size);
  }
  template <PlainData T>
  void put(const T& value) {
    append(&value, sizeof value);
  }
  /// A string or a vector.
  template <class List>
    requires(!PlainData<List> && PlainData<typename List::value_type>)
  void put(const List& list) {
    put(list.size());
    append(list.data(), list.size() * sizeof(typename List::value_type));
  }

  Bytes bytes_;
};

/// Takes the same types in the same order. Throws kInternal if the bytes run out.
class Unpacker {
 public:
  explicit Unpacker(ByteView bytes) : bytes_(bytes) {}

  template <class... T>
  void operator()(T&... values) {
    (get(values), ...);
  }
  template <class T>
  T take() {
    T value{};
    get(value);
    return value;
  }

 private:
  const uint8_t* advance(size_t count, size_t size) {
    if (count > bytes_.size() / size) fail(ErrorKind::kInternal, "a packed value is cut short");
    return std::exchange(bytes_, bytes_.subspan(count * size)).data();
  }
  void get(bool& value) { value = *advance(1, 1) != 0; }
  template <PlainData T>
  void get(T& value) {
    value = load<T>(advance(1, sizeof value));
  }
  template <class List>
    requires(!PlainData<List> && PlainData<typename List::value_type>)
  void get(List& list) {
    const auto count = take<size_t>();
    const uint8_t* data = advance(count, sizeof(typename List::value_type));
    list.resize(count);
    if (count > 0) std::memcpy(list.data(), data, count * sizeof(typename List::value_type));
  }

  ByteView bytes_;
};

}  // namespace tosafuzz::fuzz
