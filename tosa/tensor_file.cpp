#include "tosa/tensor_file.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "formats/encoding.h"
#include "formats/error.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "formats/zip.h"
#include "tosa/floats.h"
#include "tosa/open_shapes.h"
#include "tosa/serializer/converters.h"

namespace tosafuzz::tosa {
namespace {

/// With one open size that is what the number of elements leaves for it. With more, `own` must say.
Shape closed_shape(Shape shape, int64_t count, const Shape& own = {}) {
  const int64_t open = std::ranges::count(shape, kOpen);
  if (open == 0) return shape;
  if (own.size() == shape.size()) {
    for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = shape[axis] == kOpen ? own[axis] : shape[axis];
    return shape;
  }
  if (open > 1) {
    fail(ErrorKind::kBadInput, "{} has several open sizes, so it needs a .npy file of that rank", format_list(shape));
  }
  Shape rest = shape;
  std::erase(rest, kOpen);
  std::ranges::replace(shape, kOpen, std::max<int64_t>(count / std::max<int64_t>(element_count(rest), 1), 1));
  return shape;
}

int64_t exact_element(DType dtype, double number, size_t index) {
  const bool can_hold = !std::isnan(number) || info(dtype).is_float;
  const int64_t element = can_hold ? to_element(dtype, number) : 0;
  if (!can_hold || (to_number(dtype, element) != number && !std::isnan(number))) {
    fail(ErrorKind::kBadInput, "element {} is {}, which {} does not hold exactly", index, number, name_of(dtype));
  }
  return element;
}

/// From float32 or float64. Arm's tools once stored the narrow floats as the former, and NumPy's default is the latter.
formats::Array exact_floats(const formats::Array& array, DType dtype) {
  formats::Array result{info(dtype).storage, array.shape};
  for (size_t at = 0; at < array.data.size(); at += array.type.size) {
    const double number = array.type.size == 4 ? load<float>(&array.data[at]) : load<double>(&array.data[at]);
    append_le(result.data, exact_element(dtype, number, at / array.type.size), result.type.size);
  }
  return result;
}

/// Arm's tools pack FP4 and FP6 along the last axis, as a .tosa file does. Returns the shape of those bytes, if there
/// is one.
std::optional<Shape> packed_shape(const TensorType& type) {
  const DTypeInfo& element = info(type.dtype);
  if (!element.is_float || element.bits >= 8 || type.shape.empty() || type.shape.back() * element.bits % 8 != 0) {
    return std::nullopt;
  }
  Shape shape = type.shape;
  shape.back() = shape.back() * element.bits / 8;
  return shape;
}

/// The shape that nested lists have.
class Nest {
 public:
  void open() {
    if (open_.size() == formats::kMaxRank) fail(ErrorKind::kBadInput, "more than {} dimensions", formats::kMaxRank);
    count();
    open_.push_back(0);
    if (shape_.size() < open_.size()) shape_.push_back(kOpen);
  }
  void add_element() {
    if (open_.size() != shape_.size()) ragged();
    count();
  }
  void close() {
    int64_t& size = shape_[open_.size() - 1];
    if (size != kOpen && size != open_.back()) ragged();
    size = open_.back();
    open_.pop_back();
  }
  bool is_open() const { return !open_.empty(); }
  const Shape& shape(int64_t elements) const {
    if (element_count(shape_) != elements) ragged();
    return shape_;
  }

 private:
  void count() {
    if (is_open()) ++open_.back();
  }
  [[noreturn]] static void ragged() { fail(ErrorKind::kBadInput, "the tensor's lists differ in length or depth"); }

  Shape shape_;
  Shape open_;  // The entries so far of each list that has not ended.
};

/// [[1, 2], [3, 4]], alone or as the "data" of an object. A float may also be NaN or Infinity, which JSON parsers
/// refuse.
formats::Array array_of_json(std::string_view text, DType wanted) {
  constexpr std::string_view kSpace = " \t\r\n";
  const bool is_object = text.substr(std::min(text.find_first_not_of(kSpace), text.size())).starts_with('{');
  // Integers are read as wide ones, whose sign is checked later. Arm's suite gives the 8-bit floats as their bits.
  const bool holds_bits = info(wanted).is_float && text.contains("\"uint8\"") && storage_size(wanted) == 1;
  const DType dtype = info(wanted).is_float || storage_size(wanted) == 8 ? wanted : DType::kInt48;
  formats::Array array{info(dtype).storage};
  if (is_object) {
    const size_t key = text.find("\"data\"");
    if (key == std::string_view::npos) fail(ErrorKind::kBadInput, "not a tensor: it has no \"data\"");
    text.remove_prefix(key + 6);
  }
  Nest nest;
  int64_t index = 0;
  do {
    text.remove_prefix(std::min(text.find_first_not_of(":, \t\r\n"), text.size()));
    if (text.empty() || text.front() == '}') fail(ErrorKind::kBadInput, "the tensor is cut short");
    if (text.front() == '[' || (text.front() == ']' && nest.is_open())) {
      text.front() == '[' ? nest.open() : nest.close();
      text.remove_prefix(1);
      continue;
    }
    const std::string_view word = text.substr(0, text.find_first_of("[],} \t\r\n", 1));
    double number = word == "true" ? 1 : 0;
    if (word != "true" && word != "false" &&
        std::from_chars(word.begin(), word.end(), number) != std::from_chars_result{word.end(), std::errc()}) {
      fail(ErrorKind::kBadInput, "element {} is '{:.40}', which is no number", index, word);
    }
    const int64_t element =
        holds_bits ? exact_element(DType::kInt8, number - 128, index) + 128 : exact_element(dtype, number, index);
    append_le(array.data, element, array.type.size);
    text.remove_prefix(word.size());
    nest.add_element();
    ++index;
  } while (nest.is_open());
  if (is_object && !text.contains('}')) fail(ErrorKind::kBadInput, "the tensor is cut short");
  if (!is_object && text.find_first_not_of(kSpace) != std::string_view::npos) {
    fail(ErrorKind::kBadInput, "something follows the tensor");
  }
  array.shape = nest.shape(index);
  return array;
}

formats::Array array_of_npz(ByteView file) {
  const formats::ZipReader archive(file);
  const std::vector<std::string> names = archive.names();
  if (names.size() != 1) fail(ErrorKind::kBadInput, "holds {} arrays, but one is expected", names.size());
  return formats::parse_npy(archive.read(names.front()));
}

formats::Array array_in(Bytes file, const std::string& extension, const TensorType& type, Sign sign) {
  if (formats::is_npy(file) || extension == ".npy") return formats::parse_npy(file);
  if (extension == ".npz") return array_of_npz(file);
  const formats::NumberType storage = info(type.dtype).storage;
  formats::Array array =
      extension == ".json"
          ? array_of_json(formats::to_utf8(as_text(file)), type.dtype)
          : formats::Array{{sign == Sign::kUnsigned ? 'u' : storage.kind, storage.size}, {}, std::move(file)};
  // A flat list, like raw bytes, may stand for any shape.
  if (array.shape.size() > 1) return array;
  const int64_t count = std::ssize(array.data) / array.type.size;
  array.shape = closed_shape(type.shape, count);
  if (const int64_t expected = element_count(array.shape); std::ssize(array.data) != expected * array.type.size) {
    if (extension == ".json") {
      fail(ErrorKind::kBadInput, "holds {} values, but {} takes {}", count, format_list(array.shape), expected);
    }
    fail(ErrorKind::kBadInput, "holds {} bytes, but {}{} takes {}", array.data.size(), name_of(array.type),
         format_list(array.shape), expected * array.type.size);
  }
  return array;
}

}  // namespace

formats::Array parse_array(Bytes file, const std::filesystem::path& extension, const TensorType& type, Sign sign) {
  return array_in(std::move(file), formats::to_lower(extension), type, sign);
}

Tensor parse_tensor(Bytes file, const std::filesystem::path& extension, const TensorType& type, Sign sign) {
  return tensor_of(parse_array(std::move(file), extension, type, sign), type, sign);
}

Tensor tensor_of(formats::Array array, const TensorType& type, Sign sign) {
  const DTypeInfo& element = info(type.dtype);
  if (array.type.size == 1 && array.shape == packed_shape(type)) return unpack(type, array.data);
  const Shape shape = closed_shape(type.shape, element_count(array.shape), array.shape);
  if (element.is_float && array.type.kind == 'f' && array.type.size >= 4 && array.type != element.storage) {
    array = exact_floats(array, type.dtype);
  }
  // This is how NumPy saves the float8_e5m2 of ml_dtypes.
  if (type.dtype == DType::kFp8E5M2 && array.type == formats::NumberType{'f', 1}) array.type = element.storage;
  // NumPy has no names for these, so their bits come under several.
  const bool is_nameless = element.is_float && element.storage.kind != 'f';
  if (is_nameless && array.type.size == element.storage.size && (array.type.kind == 'V' || array.type.kind == 'u')) {
    array.type = element.storage;
  }
  if (element.is_float && array.type != element.storage) {
    fail(ErrorKind::kBadInput, "holds {}, but {} is expected", name_of(array.type), element.name);
  }
  if (element.is_float && element.bits < 8) {
    for (uint8_t& byte : array.data) byte = static_cast<uint8_t>(element_of_bits(type.dtype, byte));
  }
  if (sign == Sign::kSameBits && array.type == formats::NumberType{'u', element.storage.size} &&
      element.storage.kind == 'i') {
    array.type = element.storage;
  }
  const auto converted = [&](char kind) { return formats::convert(array, {kind, element.storage.size}, shape); };
  Result<formats::Array> result =
      attempt([&] { return converted(sign == Sign::kUnsigned ? 'u' : element.storage.kind); });
  if (!result && sign == Sign::kEither && element.storage.kind == 'i') result = converted('u');
  Tensor tensor = Tensor::from_storage({type.dtype, shape}, value_or_throw(std::move(result)).data);
  if (const auto [min, max] = range_of(tensor); min < element.min || max > element.max) {
    fail(ErrorKind::kBadInput, "holds {}, but {} goes from {} to {}", min < element.min ? min : max, element.name,
         element.min, element.max);
  }
  return tensor;
}

Tensor read_tensor(const std::filesystem::path& path, const TensorType& type, Sign sign) {
  Bytes file = formats::read_file(path);
  return with_context(path.string(), [&] { return parse_tensor(std::move(file), path.extension(), type, sign); });
}

void write_tensor(const std::filesystem::path& path, const Tensor& tensor) {
  const formats::NumberType storage = info(tensor.dtype()).storage;
  const std::optional<Shape> packed = packed_shape(tensor.type());
  formats::write_file(path, packed ? formats::write_npy(storage, *packed, pack(tensor))
                                   : formats::write_npy(storage, tensor.shape(), tensor.bytes()));
}

}  // namespace tosafuzz::tosa
