#include "tosa/tensor_file.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "formats/encoding.h"
#include "formats/error.h"
#include "formats/file.h"
#include "formats/npy.h"
#include "tosa/floats.h"
#include "tosa/open_shapes.h"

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

/// Arm's tools once stored the narrow floats as float32.
formats::Array narrowed(const formats::Array& array, DType dtype) {
  formats::Array result{info(dtype).storage, array.shape};
  for (size_t at = 0; at < array.data.size(); at += 4) {
    append_le(result.data, exact_element(dtype, load<float>(&array.data[at]), at / 4), result.type.size);
  }
  return result;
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

/// {"type": "int8", "data": [[1, 2], [3, 4]]}, where a float may also be NaN or Infinity, which JSON parsers refuse.
formats::Array array_of_json(std::string_view text, DType dtype) {
  const size_t key = text.find("\"data\"");
  if (key == std::string_view::npos) fail(ErrorKind::kBadInput, "not a tensor: it has no \"data\"");
  const bool holds_bits = text.contains("\"uint8\"") && storage_size(dtype) == 1;
  formats::Array array{info(dtype).storage};
  text.remove_prefix(key + 6);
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
  if (!text.contains('}')) fail(ErrorKind::kBadInput, "the tensor is cut short");
  array.shape = nest.shape(index);
  return array;
}

formats::Array array_in(Bytes file, std::string extension, const TensorType& type) {
  const formats::NumberType storage = info(type.dtype).storage;
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (formats::is_npy(file) || extension == ".npy") return formats::parse_npy(file);
  formats::Array array = extension == ".json" ? array_of_json(formats::to_utf8(as_text(file)), type.dtype)
                                              : formats::Array{storage, {}, std::move(file)};
  // A flat list, like raw bytes, may stand for any shape.
  if (array.shape.size() > 1) return array;
  array.shape = closed_shape(type.shape, std::ssize(array.data) / storage.size);
  if (const int64_t expected = element_count(array.shape) * storage.size; std::ssize(array.data) != expected) {
    fail(ErrorKind::kBadInput, "holds {} bytes, but {}{} takes {}", array.data.size(), name_of(storage),
         format_list(array.shape), expected);
  }
  return array;
}

}  // namespace

Tensor parse_tensor(Bytes file, const std::filesystem::path& extension, const TensorType& type, bool is_unsigned) {
  return tensor_of(array_in(std::move(file), extension, type), type, is_unsigned);
}

Tensor tensor_of(formats::Array array, const TensorType& type, bool is_unsigned) {
  const DTypeInfo& element = info(type.dtype);
  const Shape shape = closed_shape(type.shape, element_count(array.shape), array.shape);
  if (element.is_float && element.bits < 32 && array.type == formats::NumberType{'f', 4}) {
    array = narrowed(array, type.dtype);
  }
  // NumPy has no names for these, so their bits come under several.
  const bool is_nameless = element.is_float && element.storage.kind != 'f';
  if (is_nameless && array.type.size == element.storage.size && (array.type.kind == 'V' || array.type.kind == 'u')) {
    array.type = element.storage;
  }
  if (element.is_float && array.type != element.storage) {
    fail(ErrorKind::kBadInput, "holds {}, but {} is expected", name_of(array.type), element.name);
  }
  // Wider integers may hold unsigned data as either reading of its bits.
  const auto converted = [&](char kind) { return formats::convert(array, {kind, element.storage.size}, shape); };
  Result<formats::Array> result = attempt([&] { return converted(element.storage.kind); });
  if (!result && is_unsigned) result = converted('u');
  Tensor tensor = Tensor::from_storage({type.dtype, shape}, value_or_throw(std::move(result)).data);
  if (const auto [min, max] = range_of(tensor); min < element.min || max > element.max) {
    fail(ErrorKind::kBadInput, "holds {}, but {} goes from {} to {}", min < element.min ? min : max, element.name,
         element.min, element.max);
  }
  return tensor;
}

Tensor read_tensor(const std::filesystem::path& path, const TensorType& type, bool is_unsigned) {
  Bytes file = formats::read_file(path);
  return with_context(path.string(),
                      [&] { return parse_tensor(std::move(file), path.extension(), type, is_unsigned); });
}

void write_tensor(const std::filesystem::path& path, const Tensor& tensor) {
  formats::write_file(path, formats::write_npy(info(tensor.dtype()).storage, tensor.shape(), tensor.bytes()));
}

}  // namespace tosafuzz::tosa
