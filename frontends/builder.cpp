#include <algorithm>

#include "formats/error.h"
#include "frontends/lowering.h"

namespace tosafuzz::frontends {

TensorId LayerBuilder::declare(TensorInfo tensor) {
  const std::string stem = tensor.name.empty() ? "t" : tensor.name + "_";
  for (size_t number = network_.tensors.size();
       tensor.name.empty() || std::ranges::count(network_.tensors, tensor.name, &TensorInfo::name) > 0; ++number) {
    tensor.name = stem + std::to_string(number);
  }
  Quantization& quantization = tensor.quantization;
  if (quantization.zero_points.size() < quantization.scales.size()) {
    quantization.zero_points.resize(quantization.scales.size(), tensor.zero_point());
  }
  network_.tensors.push_back(std::move(tensor));
  return static_cast<TensorId>(network_.tensors.size() - 1);
}

const TensorInfo& LayerBuilder::tensor(TensorId id) const {
  if (id < 0 || id >= std::ssize(network_.tensors)) fail(ErrorKind::kBadInput, "the network lacks tensor {}", id);
  return network_.tensors[id];
}

TensorId LayerBuilder::input(TensorInfo tensor) {
  tensor.data = nullptr;
  return network_.inputs.emplace_back(declare(std::move(tensor)));
}

TensorId LayerBuilder::constant(TensorInfo tensor) {
  if (!tensor.data) fail(ErrorKind::kBadInput, "the constant '{}' has no data", tensor.name);
  return declare(std::move(tensor));
}

TensorId LayerBuilder::variable(TensorInfo tensor) {
  if (tensor.variable.empty()) fail(ErrorKind::kBadInput, "'{}' names no variable", tensor.name);
  tensor.data = nullptr;
  return declare(std::move(tensor));
}

TensorId LayerBuilder::list(const Shape& values) { return constant(constant_of(kInt32, {std::ssize(values)}, values)); }

void LayerBuilder::output(TensorId id) {
  tensor(id);
  network_.outputs.push_back(id);
}

std::vector<TensorId> LayerBuilder::add(LayerKind kind, std::vector<TensorId> operands, const Options& options,
                                        std::vector<TensorInfo> results, std::vector<Network> subgraphs) {
  for (const TensorId id : operands) {
    if (id != kAbsent) tensor(id);
  }
  const size_t tensors = network_.tensors.size();
  const size_t index = network_.layers.size();
  try {
    Layer& layer = network_.layers.emplace_back(Layer{kind, std::move(operands), {}, options});
    for (TensorInfo& result : results) layer.outputs.push_back(declare(std::move(result)));
    for (Network& inner : subgraphs) layer.subgraphs.push_back(std::make_shared<Network>(std::move(inner)));
    infer_shapes(network_, index);
    return layer.outputs;
  } catch (const Error&) {
    network_.tensors.resize(tensors);
    network_.layers.resize(index);
    throw;
  }
}

TensorId LayerBuilder::add_like(TensorId source, LayerKind kind, std::vector<TensorId> operands, const Options& options,
                                Naming result) {
  const TensorInfo& like = tensor(source);
  TensorInfo made{std::move(result.name),
                  like.type,
                  {},
                  result.quantization.scales.empty() ? like.quantization : result.quantization};
  return add(kind, std::move(operands), options, {std::move(made)}).front();
}

TensorId LayerBuilder::addition(TensorId a, TensorId b, const Options& options, Naming result) {
  return add_like(a, LayerKind::kAdd, {a, b}, options, std::move(result));
}

TensorId LayerBuilder::conv2d(TensorId image, TensorId weights, TensorId bias, const Options& options, Naming result) {
  return add_like(image, LayerKind::kConv, {image, weights, bias}, options, std::move(result));
}

TensorId LayerBuilder::transpose_conv2d(TensorId image, TensorId weights, TensorId bias, const Options& options,
                                        Naming result) {
  Shape shape = tensor(image).shape;
  const Shape kernel = tensor(weights).shape;
  if (shape.size() != 4 || kernel.size() != 4) {
    fail(ErrorKind::kBadInput, "a transposed convolution's image and weights need rank 4");
  }
  shape[options.channels_first ? 1 : 3] = kernel[0];
  for (const size_t i : {0, 1}) {
    const size_t axis = i + (options.channels_first ? 2 : 1);
    const int64_t stride = i == 0 ? options.stride_y : options.stride_x;
    const int64_t cut =
        options.padding == Padding::kExplicit ? int64_t{options.pads.at(2 * i)} + options.pads.at(2 * i + 1) : 0;
    shape[axis] =
        options.padding == Padding::kSame ? shape[axis] * stride : (shape[axis] - 1) * stride + kernel[axis] - cut;
  }
  std::vector operands{list(shape), weights, image};
  if (bias != kAbsent) operands.push_back(bias);
  return add_like(image, LayerKind::kTransposeConv, std::move(operands), options, std::move(result));
}

TensorId LayerBuilder::max_pool(TensorId image, const Options& options, std::string name) {
  return add_like(image, LayerKind::kMaxPool, {image}, options, {std::move(name)});
}

TensorId LayerBuilder::average_pool(TensorId image, const Options& options, std::string name) {
  return add_like(image, LayerKind::kAveragePool, {image}, options, {std::move(name)});
}

TensorId LayerBuilder::reshape(TensorId x, const Shape& shape, std::string name) {
  return add_like(x, LayerKind::kReshape, {x, list(shape)}, {}, {std::move(name)});
}

TensorId LayerBuilder::slice(TensorId x, const Shape& start, const Shape& size, std::string name) {
  return add_like(x, LayerKind::kSlice, {x, list(start), list(size)}, {}, {std::move(name)});
}

}  // namespace tosafuzz::frontends
