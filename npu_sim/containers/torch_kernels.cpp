#include "npu_sim/containers/torch_kernels.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "formats/error.h"

namespace tosafuzz::npu_sim {
namespace {

using frontends::LayerKind;
using frontends::TensorId;

TensorId add_tensor(frontends::Network& network, frontends::TensorInfo tensor) {
  if (tensor.name.empty()) tensor.name = fmt::format("helper{}", network.tensors.size());
  network.tensors.push_back(std::move(tensor));
  return static_cast<TensorId>(network.tensors.size() - 1);
}

TensorId add_list(frontends::Network& network, const Shape& values) {
  return add_tensor(network, frontends::constant_of(frontends::kInt32, {std::ssize(values)}, values));
}

/// Every function throws an Error for arguments that it has no layer for.
class TorchCall {
 public:
  TorchCall(frontends::Network& network, const std::vector<TorchArgument>& arguments)
      : network_(network), arguments_(arguments), out_(get<TorchTensor>(arguments.size() - 1)) {}

  void add(std::string_view name) {
    using enum LayerKind;
    static const std::map<std::string_view, LayerKind> unary{
        {"abs", kAbs}, {"ceil", kCeil}, {"cos", kCos},   {"exp", kExp},     {"floor", kFloor},
        {"log", kLog}, {"neg", kNeg},   {"relu", kRelu}, {"rsqrt", kRsqrt}, {"sigmoid", kLogistic},
        {"sin", kSin}, {"sqrt", kSqrt}, {"tanh", kTanh}};
    static const std::map<std::string_view, LayerKind> binary{
        {"add", kAdd}, {"sub", kSub}, {"mul", kMul}, {"div", kDiv}, {"maximum", kMaximum}, {"minimum", kMinimum}};
    constexpr std::array<std::string_view, 5> kViews{"view_copy", "et_view", "squeeze_copy", "unsqueeze_copy",
                                                     "alias_copy"};
    constexpr std::array<std::string_view, 4> kCopies{"clone", "_to_copy", "_clone_dim_order", "_to_dim_order_copy"};
    if (name == "quantize_per_tensor" || name == "dequantize_per_tensor") {
      return add_quantisation(name.starts_with('q'));
    }
    if (unary.contains(name)) return finish(unary.at(name), {floats(0)});
    if (binary.contains(name)) return add_arithmetic(binary.at(name));
    if (std::ranges::count(kCopies, name) > 0) return add_copy();
    if (name == "gelu") return finish(kGelu, {floats(0)}, {.is_approximate = get<std::string>(1) == "tanh"});
    if (!std::ranges::is_sorted(out_.order)) unsupported("an order of memory");
    if (std::ranges::count(kViews, name) > 0) {
      return finish(kReshape, {row_major(0), add_list(network_, info(out_.id).shape)});
    }
    if (name == "permute_copy") return finish(kTranspose, {row_major(0), add_list(network_, get<Shape>(1))});
    if (name == "cat") return add_concatenation();
    if (name == "_softmax" && (integer(1) == -1 || integer(1) + 1 == std::ssize(out_.order))) {
      return finish(kSoftmax, {floats(0)});
    }
    unsupported("an unknown kernel");
  }

 private:
  template <class T>
  const T& get(size_t index) const {
    const T* value = index < arguments_.size() ? std::get_if<T>(&arguments_[index]) : nullptr;
    if (value == nullptr) unsupported("an argument of another kind");
    return *value;
  }

  int32_t integer(size_t index) const {
    const double number = get<double>(index);
    if (std::isnan(number) || std::fabs(number) > INT32_MAX) unsupported("so large an argument");
    return static_cast<int32_t>(number);
  }

  const frontends::TensorInfo& info(TensorId id) const { return network_.tensors[id]; }

  /// An operand in the result's order of memory.
  TensorId operand(size_t index) const {
    const auto& tensor = get<TorchTensor>(index);
    const bool are_row_major = std::ranges::is_sorted(tensor.order) && std::ranges::is_sorted(out_.order);
    if (!are_row_major && tensor.order != out_.order) unsupported("an order of memory");
    return tensor.id;
  }

  TensorId row_major(size_t index) const {
    if (!std::ranges::is_sorted(get<TorchTensor>(index).order)) unsupported("an order of memory");
    return get<TorchTensor>(index).id;
  }

  /// The layers would take integers for quantised numbers.
  TensorId floats(size_t index) const {
    if (info(operand(index)).type != frontends::kFloat32) unsupported("a kernel on integers");
    return operand(index);
  }

  void finish(LayerKind kind, std::vector<TensorId> operands, const frontends::Options& options = {}) {
    network_.layers.push_back({kind, std::move(operands), {out_.id}, options});
  }

  /// The arguments are the tensor, the scale, the zero point, and the least and the greatest stored value.
  void add_quantisation(bool quantises) {
    const Quantization quantization{{static_cast<float>(get<double>(1))}, {integer(2)}};
    Quantization& own = network_.tensors[quantises ? out_.id : operand(0)].quantization;
    if (!own.scales.empty() && own != quantization) unsupported("a tensor with two quantisations");
    own = quantization;
    if (!quantises) return finish(LayerKind::kDequantize, {operand(0)});
    finish(LayerKind::kCustom, {operand(0)}, {.list = {integer(3), integer(4)}});
    network_.layers.back().custom_name = frontends::kTorchQuantize;
  }

  void add_arithmetic(LayerKind kind) {
    // After the operands may come a factor for the second one, or a way to round.
    for (size_t k = 2; !std::holds_alternative<TorchTensor>(arguments_.at(std::min(k, arguments_.size() - 1))); ++k) {
      if (!std::holds_alternative<std::monostate>(arguments_[k]) && get<double>(k) != 1) {
        unsupported("a further argument");
      }
    }
    const bool is_number = arguments_.size() > 1 && std::holds_alternative<double>(arguments_[1]);
    const TensorId second =
        is_number ? add_tensor(network_, frontends::constant_of({}, std::array{static_cast<float>(get<double>(1))}))
                  : floats(1);
    finish(kind, {floats(0), second});
  }

  void add_copy() {
    const auto& from = get<TorchTensor>(0);
    if (info(from.id).type == info(out_.id).type) return add_reordering(network_, from, out_);
    finish(LayerKind::kCast, {operand(0)});
  }

  void add_concatenation() {
    std::vector<TensorId> parts;
    for (const TorchTensor& part : get<std::vector<TorchTensor>>(0)) {
      if (!std::ranges::is_sorted(part.order)) unsupported("an order of memory");
      parts.push_back(part.id);
    }
    finish(LayerKind::kConcatenation, parts, {.axis = integer(1)});
  }

  frontends::Network& network_;
  const std::vector<TorchArgument>& arguments_;
  const TorchTensor& out_;
};

}  // namespace

void add_reordering(frontends::Network& network, const TorchTensor& from, const TorchTensor& to) {
  Shape permutation;
  for (const int64_t axis : to.order) permutation.push_back(std::ranges::find(from.order, axis) - from.order.begin());
  const TensorId list = add_list(network, permutation);
  network.layers.push_back({LayerKind::kTranspose, {from.id, list}, {to.id}});
}

void add_torch_kernel(frontends::Network& network, const std::string& name,
                      const std::vector<TorchArgument>& arguments) {
  const size_t colons = name.rfind("::");
  const std::string_view library = std::string_view(name).substr(0, colons);
  const std::string_view kernel = std::string_view(name).substr(colons == std::string::npos ? 0 : colons + 2);
  const bool is_known =
      library == "aten" || library == "dim_order_ops" || library == "executorch_prim" ||
      ((library == "quantized_decomposed" || library == "cortex_m") && kernel.ends_with("quantize_per_tensor"));
  if (is_known && attempt([&] { TorchCall(network, arguments).add(kernel); })) return;

  frontends::Layer unknown{.kind = LayerKind::kCustom, .custom_name = name};
  for (const TorchArgument& argument : arguments) {
    std::vector<TensorId>& ids = &argument == &arguments.back() ? unknown.outputs : unknown.inputs;
    if (const auto* tensor = std::get_if<TorchTensor>(&argument)) ids.push_back(tensor->id);
    if (const auto* list = std::get_if<std::vector<TorchTensor>>(&argument)) {
      for (const TorchTensor& tensor : *list) ids.push_back(tensor.id);
    }
  }
  // A kernel is handed its results as arguments too.
  std::erase_if(unknown.inputs, [&](TensorId id) { return std::ranges::count(unknown.outputs, id) > 0; });
  network.layers.push_back(std::move(unknown));
}

}  // namespace tosafuzz::npu_sim
