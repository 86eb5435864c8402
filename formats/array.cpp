#include "formats/array.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/error.h"

namespace tosafuzz {

Shape strides_of(std::span<const int64_t> shape) {
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

std::string format_list(std::span<const int64_t> values) { return fmt::format("[{}]", fmt::join(values, ",")); }

}  // namespace tosafuzz

namespace tosafuzz::formats {
namespace {

bool is_integer(NumberType type) { return type.kind == 'i' || type.kind == 'u' || type.kind == 'b'; }

Shape without_unit_axes(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

bool holds(NumberType type, Int128 value) {
  if (type.kind == 'b') return value == 0 || value == 1;
  if (type.kind == 'u') return value >= 0 && fits_signed(value, 8 * type.size + 1);
  return fits_signed(value, 8 * type.size);
}

Bytes convert_integers(const Array& array, NumberType type) {
  Bytes data;
  for (size_t at = 0; at < array.data.size(); at += array.type.size) {
    const uint64_t bits = load_le(&array.data[at], array.type.size);
    const Int128 value = array.type.kind == 'i' ? Int128{sign_extend(bits, 8 * array.type.size)} : Int128{bits};
    if (!holds(type, value)) {
      fail(ErrorKind::kBadInput, "element {} is {}, which does not fit {}", at / array.type.size, value, name_of(type));
    }
    append_le(data, static_cast<uint64_t>(value), type.size);
  }
  return data;
}

}  // namespace

std::string name_of(NumberType type) {
  switch (type.kind) {
    case 'b': return "bool";
    case 'R': return "resource";
    case 'i': return fmt::format("int{}", 8 * type.size);
    case 'u': return fmt::format("uint{}", 8 * type.size);
    case 'f': return fmt::format("float{}", 8 * type.size);
    default: return fmt::format("void{}", 8 * type.size);
  }
}

Array convert(Array array, NumberType type, const Shape& shape) {
  const bool integers = is_integer(array.type) && is_integer(type);
  if (without_unit_axes(array.shape) != without_unit_axes(shape) || (!integers && array.type != type)) {
    fail(ErrorKind::kBadInput, "holds {}{}, but {}{} is expected", name_of(array.type), format_list(array.shape),
         name_of(type), format_list(shape));
  }
  if (integers && (array.type != type || type.kind == 'b')) array.data = convert_integers(array, type);
  return {type, shape, std::move(array.data)};
}

}  // namespace tosafuzz::formats
