#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tosa/types.h"

namespace tosafuzz::tosa {

/// An immutable, dense, row-major tensor. Copies share the elements.
class Tensor {
 public:
  Tensor() = default;
  /// A view of elements of the type's storage size, suitably aligned, which `data` keeps alive.
  Tensor(TensorType type, std::shared_ptr<const void> data);

  static Tensor of(TensorType type, std::span<const int64_t> values);
  static Tensor filled(TensorType type, int64_t value);
  /// Copies elements of the type's storage size.
  static Tensor from_storage(TensorType type, ByteView bytes);

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t size() const { return size_; }

  int64_t operator[](int64_t index) const {
    switch (element_size_) {
      case 1: return data<int8_t>()[index];
      case 2: return data<int16_t>()[index];
      case 4: return data<int32_t>()[index];
      default: return data<int64_t>()[index];
    }
  }

  template <class T>
  const T* data() const {
    return static_cast<const T*>(data_.get());
  }
  ByteView bytes() const { return {data<uint8_t>(), static_cast<size_t>(size_ * element_size_)}; }
  std::vector<int64_t> values() const;

  /// The same elements under a shape of the same size.
  Tensor reshaped(Shape shape) const { return {{type_.dtype, std::move(shape)}, data_}; }

  bool operator==(const Tensor& other) const;

 private:
  TensorType type_;
  int64_t size_ = 0;
  int element_size_ = 1;
  std::shared_ptr<const void> data_;
};

/// A tensor while it is being written. Its elements start undefined.
class TensorBuffer {
 public:
  /// Throws kBeyondLimit if the tensor is too large.
  explicit TensorBuffer(TensorType type);

  const Shape& shape() const { return type_.shape; }
  int64_t size() const { return size_; }

  /// Stores as many low bits of `value` as an element has in memory.
  void set(int64_t index, int64_t value) {
    switch (element_size_) {
      case 1: data<int8_t>()[index] = static_cast<int8_t>(value); break;
      case 2: data<int16_t>()[index] = static_cast<int16_t>(value); break;
      case 4: data<int32_t>()[index] = static_cast<int32_t>(value); break;
      default: data<int64_t>()[index] = value; break;
    }
  }

  template <class T>
  T* data() {
    return static_cast<T*>(data_.get());
  }

  Tensor finish() && { return {std::move(type_), std::move(data_)}; }

 private:
  TensorType type_;
  int64_t size_;
  int element_size_;
  std::shared_ptr<void> data_;
};

struct ValueRange {
  int64_t min = 0;
  int64_t max = 0;
};

/// The least and the greatest element; zeros for an empty tensor.
ValueRange range_of(const Tensor& tensor);

}  // namespace tosafuzz::tosa
