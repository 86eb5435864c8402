#include "tosa/serializer/constants.h"

#include <algorithm>
#include <cmath>

#include "tosa/serializer/converters.h"
#include "tosa/tensor_file.h"

namespace tosafuzz::tosa {
namespace {

bool is_ordinary(uint32_t bits) {
  const double size = std::fabs(std::bit_cast<float>(bits));
  return size > 0x1p-30 && size < 0x1p30;
}

/// The high halves of FP32 words, if the low ones are all 0.
std::optional<Bytes> narrowed_bf16(ByteView data, int64_t count) {
  if (std::ssize(data) < 4 * count) return std::nullopt;
  Bytes narrow;
  for (int64_t i = 0; i < count; ++i) {
    if (load<uint16_t>(&data[4 * i]) != 0) return std::nullopt;
    append_le(narrow, load<uint16_t>(&data[4 * i + 2]), 2);
  }
  return narrow;
}

}  // namespace

bool look_big_endian(std::span<const ByteView> constants) {
  int64_t balance = 0;
  for (const ByteView data : constants) {
    for (size_t at = 0; at + 4 <= std::min<size_t>(data.size(), 4096); at += 4) {
      const auto bits = load<uint32_t>(&data[at]);
      balance += (is_ordinary(std::byteswap(bits)) ? 1 : 0) - (is_ordinary(bits) ? 1 : 0);
    }
  }
  return balance > 0;
}

Tensor unpack_old(const Layout& layout, const OldConstant& constant, const std::filesystem::path& folder) {
  const TensorType& type = constant.type;
  if (const std::string_view text = as_text(constant.data);
      layout.has(quirk::kShortTensors) && text.ends_with(".npy") && !text.contains('\0')) {
    if (!layout.has(quirk::kNpyConstants)) fail(kWrongLayout, "its data is the name of a file");
    const std::filesystem::path name(text);
    if (name.is_absolute() || std::ranges::count(name, "..") > 0) {
      fail(ErrorKind::kBadInput, "its file '{}' is outside the graph's folder", text);
    }
    return read_tensor(folder / name, type, constant.is_unsigned ? Sign::kEither : Sign::kSameBits);
  }
  const bool is_wide = type.dtype == DType::kBf16 && std::ssize(constant.data) >= 4 * type.size();
  Bytes data(constant.data.begin(), constant.data.end());
  if (constant.is_big_endian && (type.dtype == DType::kFp32 || is_wide)) {
    for (size_t at = 0; at + 4 <= data.size(); at += 4) store(&data[at], std::byteswap(load<uint32_t>(&data[at])));
  }
  if (is_wide) return unpack(type, narrowed_bf16(data, type.size()).value_or(data));
  if (type.dtype == DType::kShape && std::ssize(data) == 6 * type.size()) {
    return Tensor::of(type, unpack({DType::kInt48, type.shape}, data).values());
  }
  return unpack(type, data);
}

}  // namespace tosafuzz::tosa
