#include "formats/tflite.h"

#include <tflite_generated.h>

#include <algorithm>
#include <array>

#include "formats/error.h"
#include "formats/limits.h"

namespace tosafuzz::formats::tflite {
namespace {

using flatbuffers::Offset;

struct TypeCode {
  int8_t code;
  NumberType type;
};

constexpr std::array<TypeCode, 12> kTypeCodes{{{0, {'f', 4}},
                                               {1, {'f', 2}},
                                               {2, {'i', 4}},
                                               {3, {'u', 1}},
                                               {4, {'i', 8}},
                                               {6, {'b', 1}},
                                               {7, {'i', 2}},
                                               {9, {'i', 1}},
                                               {10, {'f', 8}},
                                               {12, {'u', 8}},
                                               {15, {'u', 4}},
                                               {16, {'u', 2}}}};

template <class T>
const T& element(const flatbuffers::Vector<Offset<T>>* list, uint32_t index, std::string_view what) {
  if (index >= flatbuffers::VectorLength(list)) fail(ErrorKind::kBadInput, "the model lacks {} {}", what, index);
  return *list->Get(index);
}

ByteView view(const flatbuffers::Vector<uint8_t>* data) {
  return data != nullptr ? ByteView(data->data(), data->size()) : ByteView();
}

ByteView buffer(const wire::Model& model, uint32_t index) {
  return index == 0 ? ByteView() : view(element(model.buffers(), index, "buffer").data());
}

std::vector<int32_t> tensor_indices(const flatbuffers::Vector<int32_t>* list, int32_t lowest, const Model& model) {
  if (list == nullptr) return {};
  for (const int32_t index : *list) {
    if (index < lowest || index >= std::ssize(model.tensors)) {
      fail(ErrorKind::kBadInput, "the model lacks tensor {}", index);
    }
  }
  return {list->begin(), list->end()};
}

Tensor read_tensor(const wire::Model& model, const wire::Tensor& stored) {
  Tensor tensor{.name = flatbuffers::GetString(stored.name()),
                .data = buffer(model, stored.buffer()),
                .is_variable = stored.is_variable()};
  const auto* type = std::ranges::find(kTypeCodes, stored.type(), &TypeCode::code);
  if (type == kTypeCodes.end()) unsupported(fmt::format("TFLite tensor type {}", stored.type()));
  tensor.type = type->type;
  if (flatbuffers::VectorLength(stored.shape()) > kMaxRank) {
    fail(ErrorKind::kBadInput, "tensor '{}' has more than {} dimensions", tensor.name, kMaxRank);
  }
  if (stored.shape() != nullptr) tensor.shape.assign(stored.shape()->begin(), stored.shape()->end());
  if (const wire::Quantization* quantization = stored.quantization();
      quantization != nullptr && flatbuffers::VectorLength(quantization->zero_points()) > 0) {
    // The verifier does not check that a vector's elements are aligned.
    tensor.zero_point = load<int64_t>(quantization->zero_points()->Data());
  }
  return tensor;
}

Operator read_operator(const wire::Model& stored_model, const wire::Operator& stored, const Model& model) {
  const wire::OperatorCode& code = element(stored_model.operator_codes(), stored.code_index(), "operator code");
  return {.code = std::max<int32_t>(code.short_code(), code.code()),
          .custom_name = flatbuffers::GetString(code.custom_name()),
          .inputs = tensor_indices(stored.inputs(), -1, model),
          .outputs = tensor_indices(stored.outputs(), 0, model),
          .custom_options = view(stored.custom_options())};
}

class Writer {
 public:
  Bytes write(const Model& model) {
    buffers_.push_back(wire::CreateBuffer(builder_));  // Buffer 0 stands for "no data".
    std::vector<Offset<wire::Tensor>> tensors;
    tensors.reserve(model.tensors.size());
    for (const Tensor& tensor : model.tensors) tensors.push_back(add_tensor(tensor));

    std::vector<Offset<wire::OperatorCode>> codes;
    std::vector<Offset<wire::Operator>> operators;
    for (const Operator& op : model.operators) {
      const Bytes options(op.custom_options.begin(), op.custom_options.end());
      operators.push_back(wire::CreateOperatorDirect(builder_, codes.size(), &op.inputs, &op.outputs, &options));
      const char* name = op.code == kCustomOperator ? op.custom_name.c_str() : nullptr;
      codes.push_back(
          wire::CreateOperatorCodeDirect(builder_, static_cast<int8_t>(std::min(op.code, 127)), name, 1, op.code));
    }

    std::vector<Offset<wire::Metadata>> metadata;
    metadata.reserve(model.metadata.size());
    for (const auto& [name, data] : model.metadata) {
      metadata.push_back(wire::CreateMetadataDirect(builder_, name.c_str(), add_buffer(data)));
    }

    const std::vector subgraphs{
        wire::CreateSubgraphDirect(builder_, &tensors, &model.inputs, &model.outputs, &operators, "main")};
    wire::FinishModelBuffer(builder_, wire::CreateModelDirect(builder_, 3, &codes, &subgraphs,
                                                              model.description.c_str(), &buffers_, &metadata));
    return {builder_.GetBufferPointer(), builder_.GetBufferPointer() + builder_.GetSize()};
  }

 private:
  uint32_t add_buffer(ByteView data) {
    if (data.empty()) return 0;
    builder_.ForceVectorAlignment(data.size(), 1, 16);
    buffers_.push_back(wire::CreateBuffer(builder_, builder_.CreateVector(data.data(), data.size())));
    return buffers_.size() - 1;
  }

  Offset<wire::Tensor> add_tensor(const Tensor& tensor) {
    const auto* type = std::ranges::find(kTypeCodes, tensor.type, &TypeCode::type);
    if (type == kTypeCodes.end()) unsupported(fmt::format("{} in a TFLite file", name_of(tensor.type)));
    const std::vector<int32_t> shape(tensor.shape.begin(), tensor.shape.end());
    return wire::CreateTensorDirect(builder_, &shape, type->code, add_buffer(tensor.data), tensor.name.c_str(), 0,
                                    tensor.is_variable);
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Offset<wire::Buffer>> buffers_;
};

}  // namespace

bool is_tflite(ByteView file) { return has_identifier(file, wire::ModelIdentifier()); }

Model parse(ByteView file) {
  if (!is_tflite(file)) fail(ErrorKind::kBadInput, "not a TFLite file");
  flatbuffers::Verifier verifier(file.data(), file.size());
  if (!wire::VerifyModelBuffer(verifier)) fail(ErrorKind::kBadInput, "the TFLite file is cut short or damaged");
  const wire::Model& stored = *wire::GetModel(file.data());
  const wire::Subgraph& subgraph = element(stored.subgraphs(), 0, "subgraph");

  Model model{.description = flatbuffers::GetString(stored.description())};
  for (uint32_t i = 0; i < flatbuffers::VectorLength(subgraph.tensors()); ++i) {
    model.tensors.push_back(read_tensor(stored, *subgraph.tensors()->Get(i)));
  }
  for (uint32_t i = 0; i < flatbuffers::VectorLength(subgraph.operators()); ++i) {
    model.operators.push_back(read_operator(stored, *subgraph.operators()->Get(i), model));
  }
  model.inputs = tensor_indices(subgraph.inputs(), 0, model);
  model.outputs = tensor_indices(subgraph.outputs(), 0, model);
  for (uint32_t i = 0; i < flatbuffers::VectorLength(stored.metadata()); ++i) {
    const wire::Metadata& entry = *stored.metadata()->Get(i);
    model.metadata[flatbuffers::GetString(entry.name())] = buffer(stored, entry.buffer());
  }
  return model;
}

Bytes write(const Model& model) { return Writer().write(model); }

}  // namespace tosafuzz::formats::tflite
