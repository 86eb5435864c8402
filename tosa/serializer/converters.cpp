#include "tosa/serializer/converters.h"

#include <algorithm>

#include "formats/error.h"

namespace tosafuzz::tosa {
namespace {

constexpr int kInt48Bytes = 6;

void pack_int4(const int8_t* values, int64_t count, uint8_t* bytes) {
  for (int64_t i = 0; i < count / 2; ++i) bytes[i] = (values[2 * i] & 0xF) | (values[2 * i + 1] & 0xF) << 4;
  if (count % 2 != 0) bytes[count / 2] = values[count - 1] & 0xF;
}

void unpack_int4(const uint8_t* bytes, int64_t count, int8_t* values) {
  const auto nibble = [](int bits) { return static_cast<int8_t>(((bits & 0xF) ^ 8) - 8); };
  for (int64_t i = 0; i < count / 2; ++i) {
    values[2 * i] = nibble(bytes[i]);
    values[2 * i + 1] = nibble(bytes[i] >> 4);
  }
  if (count % 2 != 0) values[count - 1] = nibble(bytes[count / 2]);
}

void pack_fp6(const int8_t* values, int64_t count, uint8_t* bytes) {
  for (int64_t first = 0; first < count; first += 4) {
    const int64_t some = std::min<int64_t>(count - first, 4);
    uint32_t bits = 0;
    for (int64_t i = 0; i < some; ++i) bits |= low_bits(values[first + i], 6) << 6 * i;
    std::memcpy(bytes + first / 4 * 3, &bits, divide_up(6 * some, 8));
  }
}

void unpack_fp6(const uint8_t* bytes, int64_t count, int8_t* values) {
  for (int64_t i = 0; i < count; ++i) {
    const auto shift = static_cast<int>(6 * i % 8);
    values[i] = static_cast<int8_t>(sign_extend(load_le(bytes + 6 * i / 8, shift > 2 ? 2 : 1) >> shift, 6));
  }
}

// Each value but the last is moved as 8 bytes, of which the next value takes two.

void pack_int48(const int64_t* values, int64_t count, uint8_t* bytes) {
  if (count == 0) return;
#pragma GCC unroll 4
  for (int64_t i = 0; i < count - 1; ++i) store(bytes + kInt48Bytes * i, values[i]);
  std::memcpy(bytes + kInt48Bytes * (count - 1), &values[count - 1], kInt48Bytes);
}

void unpack_int48(const uint8_t* bytes, int64_t count, int64_t* values) {
  if (count == 0) return;
#pragma GCC unroll 4
  for (int64_t i = 0; i < count - 1; ++i) values[i] = sign_extend(load<uint64_t>(bytes + kInt48Bytes * i), 48);
  values[count - 1] = sign_extend(load_le(bytes + kInt48Bytes * (count - 1), kInt48Bytes), 48);
}

}  // namespace

int64_t packed_size(const TensorType& type) { return divide_up(type.size() * info(type.dtype).bits, 8); }

void pack(const Tensor& tensor, uint8_t* destination) {
  switch (info(tensor.dtype()).bits) {
    case 4: pack_int4(tensor.data<int8_t>(), tensor.size(), destination); break;
    case 6: pack_fp6(tensor.data<int8_t>(), tensor.size(), destination); break;
    case 48: pack_int48(tensor.data<int64_t>(), tensor.size(), destination); break;
    default: std::copy_n(tensor.bytes().data(), tensor.bytes().size(), destination); break;
  }
}

Bytes pack(const Tensor& tensor) {
  Bytes bytes(packed_size(tensor.type()));
  pack(tensor, bytes.data());
  return bytes;
}

Tensor unpack(TensorType type, ByteView bytes, const std::shared_ptr<const void>& owner) {
  const int64_t size = packed_size(type);
  if (std::ssize(bytes) < size) {
    fail(ErrorKind::kBadInput, "{} takes {} bytes, but only {} are there", to_string(type), size, bytes.size());
  }
  const DType dtype = type.dtype;
  const int bits = info(dtype).bits;
  if (dtype != DType::kBool && bits == 8 * storage_size(dtype)) {
    const bool aligned = reinterpret_cast<uintptr_t>(bytes.data()) % storage_size(dtype) == 0;
    if (owner && aligned) return {std::move(type), std::shared_ptr<const void>(owner, bytes.data())};
    return Tensor::from_storage(std::move(type), bytes.first(size));
  }
  TensorBuffer buffer(std::move(type));
  if (bits == 4 || bits == 6) {
    (bits == 4 ? unpack_int4 : unpack_fp6)(bytes.data(), buffer.size(), buffer.data<int8_t>());
  } else if (bits == 48) {
    unpack_int48(bytes.data(), buffer.size(), buffer.data<int64_t>());
  } else {
    std::ranges::transform(bytes.first(size), buffer.data<int8_t>(), [](uint8_t byte) { return byte != 0; });
  }
  return std::move(buffer).finish();
}

}  // namespace tosafuzz::tosa
