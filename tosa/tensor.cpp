#include "tosa/tensor.h"

#include <algorithm>

#include "formats/error.h"
#include "tosa/size.h"
#include "tosa/storage.h"

namespace tosafuzz::tosa {

Tensor::Tensor(TensorType type, std::shared_ptr<const void> data)
    : type_(std::move(type)), size_(type_.size()), element_size_(storage_size(type_.dtype)), data_(std::move(data)) {}

Tensor Tensor::of(TensorType type, std::span<const int64_t> values) {
  if (type.size() != std::ssize(values)) {
    fail(ErrorKind::kBadInput, "{} has {} elements, but {} are given", to_string(type), type.size(), values.size());
  }
  TensorBuffer buffer(std::move(type));
  for (int64_t i = 0; i < buffer.size(); ++i) buffer.set(i, values[i]);
  return std::move(buffer).finish();
}

Tensor Tensor::filled(TensorType type, int64_t value) {
  const DType dtype = type.dtype;
  TensorBuffer buffer(std::move(type));
  with_storage_type(dtype, [&]<class T>() { std::fill_n(buffer.data<T>(), buffer.size(), static_cast<T>(value)); });
  return std::move(buffer).finish();
}

Tensor Tensor::from_storage(TensorType type, ByteView bytes) {
  if (type.storage_bytes() != std::ssize(bytes)) {
    fail(ErrorKind::kBadInput, "{} takes {} bytes, but {} are given", to_string(type), type.storage_bytes(),
         bytes.size());
  }
  TensorBuffer buffer(std::move(type));
  std::copy_n(bytes.data(), bytes.size(), buffer.data<uint8_t>());
  return std::move(buffer).finish();
}

std::vector<int64_t> Tensor::values() const {
  return with_storage_type(dtype(), [&]<class T>() { return std::vector<int64_t>(data<T>(), data<T>() + size_); });
}

bool Tensor::operator==(const Tensor& other) const {
  return type_ == other.type_ && as_text(bytes()) == as_text(other.bytes());
}

TensorBuffer::TensorBuffer(TensorType type)
    : type_(std::move(type)), size_(type_.size()), element_size_(storage_size(type_.dtype)) {
  check_size(type_);
  data_ = allocate_elements(size_ * element_size_);
}

ValueRange range_of(const Tensor& tensor) {
  if (tensor.size() == 0) return {};
  return with_storage_type(tensor.dtype(), [&]<class T>() {
    T min = tensor.data<T>()[0];
    T max = min;
    for (const T value : std::span(tensor.data<T>(), tensor.size())) {
      min = std::min(min, value);
      max = std::max(max, value);
    }
    return ValueRange{min, max};
  });
}

}  // namespace tosafuzz::tosa
