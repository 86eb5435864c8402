#include "tosa/mlir/values.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "formats/limits.h"
#include "tosa/floats.h"
#include "tosa/mlir/text.h"
#include "tosa/open_shapes.h"

namespace tosafuzz::tosa::mlir {
namespace {

template <class T, class... Base>
T number_in(std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  if (error != std::errc() || end != text.end()) fail(ErrorKind::kBadInput, "expected a number, not '{:.40}'", text);
  return value;
}

/// MLIR's integers have no sign, so either reading of the bits may be written. A float may be written as its bits.
int64_t element_in(std::string_view text, DType dtype) {
  const DTypeInfo& type = info(dtype);
  if (text == "true" || text == "false") text = text == "true" ? "1" : "0";
  const bool is_negative = text.starts_with('-');
  const std::string_view digits = text.substr(is_negative ? 1 : 0);
  if (type.is_float && !digits.starts_with("0x")) return to_element(dtype, number_in<double>(text));
  const uint64_t size =
      digits.starts_with("0x") ? number_in<uint64_t>(digits.substr(2), 16) : number_in<uint64_t>(digits);
  const int bits = dtype == DType::kBool ? 1 : type.bits;
  if (is_negative ? size > uint64_t{1} << (bits - 1) : size != low_bits(size, bits)) {
    fail(ErrorKind::kBadInput, "{:.40} does not fit {}", text, mlir_element_type(dtype));
  }
  return element_of_bits(dtype, is_negative ? -size : size);
}

Bytes hexadecimal_in(Scanner& in) {
  const std::string text = in.string();
  if (!text.starts_with("0x") || text.size() % 2 != 0) {
    fail(ErrorKind::kBadInput, "a constant's data is not hexadecimal");
  }
  Bytes bytes(text.size() / 2 - 1);
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = number_in<uint8_t>(std::string_view(text).substr(2 * i + 2, 2), 16);
  }
  return bytes;
}

/// Each element takes whole bytes, and one element stands for all. Up to LLVM 22, a boolean takes one bit.
Tensor tensor_in(ByteView bytes, const TensorType& type) {
  const auto size = static_cast<int>(divide_up(info(type.dtype).bits, 8));
  const bool is_packed = type.dtype == DType::kBool && std::ssize(bytes) == divide_up(type.size(), 8);
  const int64_t step = std::ssize(bytes) == size ? 0 : size;
  if (step != 0 && !is_packed && std::ssize(bytes) != size * type.size()) {
    fail(ErrorKind::kBadInput, "{} bytes do not make a {}", bytes.size(), mlir_type(type));
  }
  TensorBuffer buffer(type);
  for (int64_t i = 0; i < buffer.size(); ++i) {
    buffer.set(i, element_of_bits(type.dtype, is_packed ? bytes[i / 8] >> i % 8 : load_le(&bytes[i * step], size)));
  }
  return std::move(buffer).finish();
}

/// The elements of lists that are nested in any way.
std::vector<int64_t> elements_in(Scanner in, DType dtype) {
  std::vector<int64_t> elements;
  while (!in.rest().empty()) {
    if (in.accept("[") || in.accept("]") || in.accept(",")) continue;
    const std::string_view word = in.word();
    if (word.empty()) in.unexpected("a number");
    elements.push_back(element_in(word, dtype));
  }
  return elements;
}

/// array<i64: 1, 2>, or [1, 2].
IntList list_in(Scanner in, std::string_view name) {
  std::string_view text = in.accept_word("array") ? in.bracketed() : in.rest();
  if (text.starts_with('i')) text.remove_prefix(std::min(text.find(':'), text.size() - 1) + 1);
  IntList list = elements_in(Scanner(text), DType::kInt64);
  if (list.size() > formats::kMaxRank ||
      !std::ranges::all_of(list, [](int64_t each) { return fits_signed(each, 32); })) {
    fail(ErrorKind::kBadInput, "{} must be at most {} numbers of 32 bits", name, formats::kMaxRank);
  }
  return list;
}

/// #tosa.nan_mode<IGNORE>, IGNORE, or "IGNORE" as LLVM 21 has it.
std::string keyword_in(Scanner in) {
  if (in.accept("#")) {
    in.word();
    in.expect("<");
  }
  return in.name();
}

template <class Enum>
Enum enumerator_in(Scanner in, std::string_view field) {
  const std::string name = keyword_in(in);
  const std::span<const std::string_view> names = enum_names(Enum{});
  const auto found = std::ranges::find(names, name == "NEAREST_NEIGHBOR" ? "NEAREST" : name);
  if (found == names.end()) fail(ErrorKind::kBadInput, "unknown {} '{:.40}'", field, name);
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

Scanner ValueReader::resolved(std::string_view text) const {
  Scanner in(text);
  const std::string_view start = in.rest();
  if (!in.accept("#") && !in.accept("!")) return in;
  const std::string_view name = in.word();
  const auto found = module_.aliases.find(std::string_view(start.begin(), name.end()));
  return Scanner(found != module_.aliases.end() ? found->second : text);
}

DType ValueReader::element_type(std::string_view text) const {
  Scanner in = resolved(text);
  if (in.accept("!quant.uniform")) in.expect("<");
  in.accept("!");
  std::string name = in.name();
  if (name.starts_with("ui") || name.starts_with("si")) name.erase(0, 1);
  if (name.starts_with('u')) name.front() = 'i';
  for (const DTypeInfo& each : all_dtypes()) {
    if (mlir_element_type(each.dtype) == name && each.dtype != DType::kNone) return each.dtype;
  }
  fail({ErrorKind::kUnsupported, "a type of MLIR that TOSA lacks"}, "not supported: the type {:.40}", name);
}

TensorType ValueReader::type(std::string_view text) const {
  Scanner in = resolved(text);
  if (in.accept("!tosa.shape")) return {DType::kShape, {number_in<uint16_t>(in.bracketed())}};
  if (!in.accept_word("tensor")) unsupported("a value that is no tensor");
  std::string_view rest = in.bracketed();
  if (rest.starts_with('*')) unsupported("unranked tensors");
  TensorType type;
  for (size_t end = 0; (end = rest.find_first_not_of("0123456789? ")) < rest.size() && rest[end] == 'x';) {
    Scanner size(rest.substr(0, end));
    type.shape.push_back(size.at("?") ? kOpen : number_in<int32_t>(size.word()));
    if (type.shape.size() > formats::kMaxRank) fail(ErrorKind::kBadInput, "a rank is above {}", formats::kMaxRank);
    rest.remove_prefix(end + 1);
  }
  type.dtype = element_type(rest);
  return type;
}

Tensor ValueReader::constant(std::string_view text) {
  Scanner in = resolved(text);
  const bool is_resource = in.accept_word("dense_resource");
  if (!is_resource && !in.accept_word("dense")) in.unexpected("a dense constant");
  Scanner data(in.bracketed());
  in.expect(":");
  const TensorType own = type(in.rest());
  if (std::ranges::count(own.shape, kOpen) > 0) fail(ErrorKind::kBadInput, "a constant has an open size");
  check_limit(formats::Limit::kTensor, own.storage_bytes(), formats::kBeyondLimit, "a constant is larger");
  check_limit(formats::Limit::kMemory, constant_bytes_ += own.storage_bytes(), formats::kBeyondLimit,
              "the constants are larger");
  if (is_resource) {
    const auto found = module_.resources.find(data.name());
    if (found == module_.resources.end()) fail(ErrorKind::kBadInput, "the file leaves out a constant's data");
    Scanner blob(found->second);
    const Bytes bytes = hexadecimal_in(blob);
    // The first four bytes are the data's alignment.
    return tensor_in(ByteView(bytes).subspan(std::min<size_t>(4, bytes.size())), own);
  }
  if (data.at("\"")) return tensor_in(hexadecimal_in(data), own);
  const std::vector<int64_t> elements = elements_in(data, own.dtype);
  if (elements.size() == 1 && !data.at("[")) return Tensor::filled(own, elements.front());
  if (std::ssize(elements) != own.size()) {
    fail(ErrorKind::kBadInput, "{} values do not make a {}", elements.size(), mlir_type(own));
  }
  return Tensor::of(own, elements);
}

void ValueReader::set(const AttributeField& field, std::string_view text, DType operand, Attributes& attributes) const {
  Scanner in = resolved(text);
  std::visit(
      [&]<class T>(T Attributes::* member) {
        T& value = attributes.*member;
        if constexpr (std::is_same_v<T, IntList>) {
          value = list_in(in, field.name);
        } else if constexpr (std::is_same_v<T, Scalar>) {
          value.value = element_in(in.word(), operand);
        } else if constexpr (std::is_same_v<T, DType>) {
          value = element_type(text);
        } else if constexpr (std::is_same_v<T, std::string>) {
          in.accept("@");
          value = in.name();
        } else if constexpr (AttributeEnum<T>) {
          value = enumerator_in<T>(in, field.name);
        } else if constexpr (!std::is_same_v<T, Subgraph>) {
          const std::string word = keyword_in(in);
          value = static_cast<T>(element_in(word == "BLOCK_SIZE_32" ? "32" : word,
                                            std::is_same_v<T, bool> ? DType::kBool : DType::kInt32));
        }
      },
      field.member);
}

}  // namespace tosafuzz::tosa::mlir
