#include "tosa/tensor_file.h"

#include "formats/error.h"
#include "formats/file.h"
#include "formats/npy.h"

namespace tosafuzz::tosa {

Tensor read_tensor(const std::filesystem::path& path, const TensorType& type) {
  const DTypeInfo& element = info(type.dtype);
  Tensor tensor = Tensor::from_storage(type, formats::read_array(path, element.storage, type.shape).data);
  if (const auto [min, max] = range_of(tensor); min < element.min || max > element.max) {
    fail(ErrorKind::kBadInput, "{}: holds {}, but {} goes from {} to {}", path.string(), min < element.min ? min : max,
         element.name, element.min, element.max);
  }
  return tensor;
}

void write_tensor(const std::filesystem::path& path, const Tensor& tensor) {
  formats::write_file(path, formats::write_npy(info(tensor.dtype()).storage, tensor.shape(), tensor.bytes()));
}

}  // namespace tosafuzz::tosa
