#include "oracle/strided.h"

#include <algorithm>

namespace tosafuzz::oracle {
namespace {

struct Axis {
  int64_t size;
  int64_t from;
  int64_t to;
};

/// Drops axes of size 1 and joins neighbours that both sides step through evenly, so that the inner loop is long.
std::vector<Axis> simplest_axes(const Shape& box, const Shape& from, const Shape& to) {
  std::vector<Axis> axes;
  for (size_t i = 0; i < box.size(); ++i) {
    if (box[i] == 1) continue;
    if (!axes.empty() && axes.back().from == from[i] * box[i] && axes.back().to == to[i] * box[i]) {
      axes.back() = {axes.back().size * box[i], from[i], to[i]};
    } else {
      axes.push_back({box[i], from[i], to[i]});
    }
  }
  if (axes.empty()) axes.push_back({1, 1, 1});
  return axes;
}

template <class T>
void copy_axes(std::span<const Axis> axes, const T* from, T* to) {
  const Axis axis = axes.front();
  if (axes.size() > 1) {
    for (int64_t i = 0; i < axis.size; ++i) copy_axes(axes.subspan(1), from + i * axis.from, to + i * axis.to);
  } else if (axis.from == 1 && axis.to == 1) {
    std::copy_n(from, axis.size, to);
  } else if (axis.from == 0 && axis.to == 1) {
    std::fill_n(to, axis.size, *from);
  } else {
    for (int64_t i = 0; i < axis.size; ++i) to[i * axis.to] = from[i * axis.from];
  }
}

}  // namespace

void copy_box(const Shape& box, const Tensor& source, const Placement& from, TensorBuffer& destination,
              const Placement& to) {
  const std::vector<Axis> axes = simplest_axes(box, from.strides, to.strides);
  tosa::with_storage_type(source.dtype(), [&]<class T>() {
    copy_axes<T>(axes, source.data<T>() + from.offset, destination.data<T>() + to.offset);
  });
}

Tensor read_box(const Shape& shape, const Tensor& source, const Placement& from) {
  TensorBuffer result({source.dtype(), shape});
  copy_box(shape, source, from, result, {0, strides_of(shape)});
  return std::move(result).finish();
}

Tensor broadcast_to(const Tensor& tensor, const Shape& shape) {
  if (tensor.shape() == shape) return tensor;
  Shape strides = strides_of(tensor.shape());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (tensor.shape()[axis] == 1) strides[axis] = 0;
  }
  return read_box(shape, tensor, {0, strides});
}

}  // namespace tosafuzz::oracle
