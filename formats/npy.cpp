#include "formats/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "formats/error.h"

namespace tosafuzz::formats {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

struct Header {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
};

/// Parses the header, a Python dictionary such as {'descr': '<i4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    Header header;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        header.descr = quoted();
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!*header.fortran_order) expect("False");
      } else if (key == "shape") {
        header.shape = tuple();
      } else {
        malformed("'descr', 'fortran_order' or 'shape'");
      }
      end_item("}");
    }
    skip_spaces();
    if (!rest_.empty()) malformed("nothing after '}'");
    return header;
  }

 private:
  [[noreturn]] static void malformed(std::string_view expected) {
    fail(ErrorKind::kBadInput, "malformed .npy header: expected {}", expected);
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(token);
  }

  /// Returns whether it ends in a comma.
  bool end_item(std::string_view closer) {
    if (accept(",")) return true;
    if (!rest_.starts_with(closer)) malformed(fmt::format("',' or '{}'", closer));
    return false;
  }

  std::string_view quoted() {
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'' && !accept("'")) malformed("a quoted string (arrays of records are not read)");
    const size_t end = rest_.find(quote);
    if (end == std::string_view::npos) malformed("a closing quote");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  Shape tuple() {
    Shape shape;
    expect("(");
    while (!accept(")")) {
      int64_t size = 0;
      const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), size);
      // Python takes no leading zero.
      if (error != std::errc() || rest_.front() == '-' || (size > 0 && rest_.front() == '0')) malformed("a dimension");
      if (shape.size() == kMaxRank) malformed(fmt::format("at most {} dimensions", kMaxRank));
      rest_.remove_prefix(end - rest_.begin());
      shape.push_back(size);
      accept("L");  // Python 2 wrote long integers so.
      if (!end_item(")") && shape.size() == 1) malformed("a comma after a single dimension");
    }
    return shape;
  }

  std::string_view rest_;
};

NumberType parse_descr(std::string_view descr) {
  if (descr.size() != 3 || !std::string_view("<>|=").contains(descr[0]) ||
      !std::string_view("biufV").contains(descr[1]) || !std::string_view("1248").contains(descr[2]) ||
      (descr[1] == 'b' && descr[2] != '1')) {
    fail(ErrorKind::kBadInput, "the .npy element type '{}' is not a bool, integer or float type", descr.substr(0, 40));
  }
  return {descr[1], descr[2] - '0'};
}

Bytes to_row_major(const Array& array) {
  const Shape strides = strides_of(array.shape);
  const int size = array.type.size;
  Bytes data(array.data.size());
  for (int64_t from = 0; from * size < std::ssize(data); ++from) {
    int64_t to = 0;
    int64_t rest = from;
    for (size_t axis = 0; axis < strides.size(); ++axis) {
      to += rest % array.shape[axis] * strides[axis];
      rest /= array.shape[axis];
    }
    std::copy_n(&array.data[from * size], size, &data[to * size]);
  }
  return data;
}

struct Contents {
  std::string_view descr;
  bool fortran_order;
  Shape shape;
  ByteView data;
};

Contents split(ByteView file) {
  if (file.empty()) fail(ErrorKind::kBadInput, "the file is empty");
  if (!is_npy(file)) fail(ErrorKind::kBadInput, "not a .npy file");
  if (file.size() < 12) fail(ErrorKind::kBadInput, "the .npy header is cut short");
  const int version = file[6];
  if (version < 1 || version > 3 || file[7] != 0) {
    fail(ErrorKind::kBadInput, "unknown .npy version {}.{}", version, file[7]);
  }
  const int length_size = version == 1 ? 2 : 4;
  const size_t header_size = load_le(&file[8], length_size);
  const ByteView rest = file.subspan(8 + length_size);
  if (header_size > rest.size()) fail(ErrorKind::kBadInput, "the .npy header is cut short");

  const Header header = HeaderParser(as_text(rest.first(header_size))).parse();
  if (!header.descr || !header.fortran_order || !header.shape) {
    fail(ErrorKind::kBadInput, "the .npy header lacks 'descr', 'fortran_order' or 'shape'");
  }
  return {*header.descr, *header.fortran_order, *header.shape, rest.subspan(header_size)};
}

}  // namespace

bool is_npy(ByteView file) { return as_text(file).starts_with(kMagic); }

Array parse_npy(ByteView file) {
  const auto [descr, fortran_order, shape, data] = split(file);
  Array array{parse_descr(descr), shape, {}};
  const int64_t size = element_count(array.shape) * array.type.size;
  // NumPy ignores a surplus, and so reads other values if the header's length is damaged.
  if (size != std::ssize(data)) {
    fail(ErrorKind::kBadInput, "the .npy data is {}: {}{} takes {} bytes, but {} are there",
         size > std::ssize(data) ? "cut short" : "too long", name_of(array.type), format_list(array.shape), size,
         data.size());
  }
  array.data.assign(data.begin(), data.end());
  if (descr.front() == '>') {
    for (auto element = array.data.begin(); element != array.data.end(); element += array.type.size) {
      std::reverse(element, element + array.type.size);
    }
  }
  if (fortran_order && size > 0) array.data = to_row_major(array);
  return array;
}

NpyHeader read_npy_header(const Stream& stream) {
  constexpr int64_t kStart = 12;
  constexpr int64_t kMostHeader = 1 << 20;
  Bytes start = stream.take(std::min(stream.size, kStart));
  if (std::ssize(start) == kStart) {
    const int length_size = start[6] == 1 ? 2 : 4;
    const int64_t end = 8 + length_size + static_cast<int64_t>(load_le(&start[8], length_size));
    const Bytes rest = stream.take(std::clamp(end, kStart, std::min(stream.size, kMostHeader)) - kStart);
    start.insert(start.end(), rest.begin(), rest.end());
  }
  const auto [descr, fortran_order, shape, data] = split(start);
  const NumberType type = parse_descr(descr);
  return {
      type, shape,
      descr.front() != '>' && !fortran_order && element_count(shape) * type.size == stream.size - std::ssize(start)};
}

Bytes parse_npy_bytes(ByteView file) {
  const auto [descr, fortran_order, shape, data] = split(file);
  if (!descr.starts_with("|S")) {
    Array array = parse_npy(file);
    if (array.type.size != 1) fail(ErrorKind::kBadInput, "expected bytes, but found {}", name_of(array.type));
    return std::move(array.data);
  }
  size_t size = 0;
  const auto [end, error] = std::from_chars(descr.begin() + 2, descr.end(), size);
  if (error != std::errc() || end != descr.end() || element_count(shape) != 1) {
    fail(ErrorKind::kBadInput, "the .npy file does not hold a single byte string");
  }
  if (size > data.size()) {
    fail(ErrorKind::kBadInput, "the .npy data is cut short: it takes {} bytes, but {} are there", size, data.size());
  }
  return {data.begin(), data.begin() + static_cast<int64_t>(size)};
}

ByteView npy_pickle(ByteView file) {
  const Contents contents = split(file);
  if (contents.descr != "|O") fail(ErrorKind::kBadInput, "the .npy file does not hold Python objects");
  return contents.data;
}

/// Order means nothing for one byte, but Arm's checker takes raw bytes only with a '<'.
static char byte_order_mark(NumberType type) { return type.size == 1 && type.kind != 'V' ? '|' : '<'; }

Bytes write_npy(NumberType type, const Shape& shape, ByteView data) {
  std::string header =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}", byte_order_mark(type), type.kind,
                  type.size, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  // The format wants the data to start on a multiple of 64 bytes, after a newline.
  constexpr int64_t kPrefixSize = 10;
  header.resize(round_up(kPrefixSize + std::ssize(header) + 1, 64) - kPrefixSize, ' ');
  header.back() = '\n';

  Bytes file(kMagic.begin(), kMagic.end());
  append_le(file, 1, 2);
  append_le(file, header.size(), 2);
  file.insert(file.end(), header.begin(), header.end());
  file.insert(file.end(), data.begin(), data.end());
  return file;
}

}  // namespace tosafuzz::formats
