#include "formats/tflite.h"

#include <tflite_generated.h>

#include <algorithm>
#include <array>

#include <map>
#include "formats/error.h"
#include "formats/flatbuffer.h"
#include "formats/limits.h"

namespace tosafuzz::formats::tflite {
namespace {

using flatbuffers::Offset;

struct TypeCode {
  int8_t code;
  NumberType type;
};

constexpr std::array<TypeCode, 13> kTypeCodes{{{0, {'f', 4}},
                                               {1, {'f', 2}},
                                               {2, {'i', 4}},
                                               {3, {'u', 1}},
                                               {4, {'i', 8}},
                                               {6, {'b', 1}},
                                               {7, {'i', 2}},
                                               {9, {'i', 1}},
                                               {10, {'f', 8}},
                                               {12, {'u', 8}},
                                               {13, {'R', 4}},
                                               {15, {'u', 4}},
                                               {16, {'u', 2}}}};

template <class T>
const T& element(const flatbuffers::Vector<Offset<T>>* list, uint32_t index, std::string_view what) {
  if (index >= flatbuffers::VectorLength(list)) fail(ErrorKind::kBadInput, "the model lacks {} {}", what, index);
  return *list->Get(index);
}

[[noreturn]] void damaged() { fail(ErrorKind::kBadInput, "the TFLite file is cut short or damaged"); }

/// The verifier does not check that a vector's elements are aligned.
template <class T>
std::vector<T> copy_of(const flatbuffers::Vector<T>* list) {
  std::vector<T> values(flatbuffers::VectorLength(list));
  if (!values.empty()) std::memcpy(values.data(), list->Data(), values.size() * sizeof(T));
  return values;
}

ByteView buffer(ByteView file, uint32_t index) {
  if (index == 0) return {};
  const wire::Buffer& stored = element(wire::GetModel(file.data())->buffers(), index, "buffer");
  if (stored.offset() <= 1) return view(stored.data());
  if (stored.offset() > file.size() || stored.size() > file.size() - stored.offset()) damaged();
  return file.subspan(stored.offset(), stored.size());
}

std::vector<int32_t> tensor_indices(const flatbuffers::Vector<int32_t>* list, int32_t lowest, const Subgraph& graph) {
  if (list == nullptr) return {};
  for (const int32_t index : *list) {
    if (index < lowest || index >= std::ssize(graph.tensors)) {
      fail(ErrorKind::kBadInput, "the model lacks tensor {}", index);
    }
  }
  return {list->begin(), list->end()};
}

Tensor read_tensor(ByteView file, const wire::Tensor& stored) {
  Tensor tensor{.name = flatbuffers::GetString(stored.name()),
                .data = buffer(file, stored.buffer()),
                .is_variable = stored.is_variable(),
                .has_open_batch = VectorLength(stored.signature()) > 0 && stored.signature()->Get(0) == -1};
  const auto* type = std::ranges::find(kTypeCodes, stored.type(), &TypeCode::code);
  tensor.type = type == kTypeCodes.end() || stored.sparsity() != nullptr ? kOtherType : type->type;
  if (flatbuffers::VectorLength(stored.shape()) > kMaxRank) {
    fail(ErrorKind::kBadInput, "tensor '{}' has more than {} dimensions", tensor.name, kMaxRank);
  }
  if (stored.shape() != nullptr) tensor.shape.assign(stored.shape()->begin(), stored.shape()->end());
  if (const wire::Quantization* own = stored.quantization()) {
    tensor.quantization = {copy_of(own->scales()), copy_of(own->zero_points()), own->dimension()};
  }
  return tensor;
}

/// The verifier has checked the table's list of slots, but not where they lead.
std::vector<ByteView> slots_of(ByteView file, const wire::Slots* options) {
  constexpr flatbuffers::voffset_t kMostSlots = 8;
  std::vector<ByteView> slots(options != nullptr ? kMostSlots : 0);
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    const size_t offset = reinterpret_cast<const flatbuffers::Table*>(options)->GetOptionalFieldOffset(
        flatbuffers::FieldIndexToOffset(slot));
    const size_t place = reinterpret_cast<const uint8_t*>(options) - file.data() + offset;
    if (place >= file.size()) damaged();
    if (offset != 0) slots[slot] = file.subspan(place);
  }
  return slots;
}

Operator read_operator(ByteView file, const wire::Operator& stored, const Subgraph& graph) {
  const wire::OperatorCode& code =
      element(wire::GetModel(file.data())->operator_codes(), stored.code_index(), "operator code");
  return {.code = std::max<int32_t>(code.short_code(), code.code()),
          .custom_name = flatbuffers::GetString(code.custom_name()),
          .inputs = tensor_indices(stored.inputs(), -1, graph),
          .outputs = tensor_indices(stored.outputs(), 0, graph),
          .custom_options = view(stored.custom_options()),
          .options_tag = stored.options_tag(),
          .options = slots_of(file, stored.options())};
}

Subgraph read_subgraph(ByteView file, const wire::Subgraph& stored, Unfolding& unfolding) {
  Subgraph graph;
  unfolding.add(sizeof graph);
  // Each use of a tensor may copy its name.
  const auto count_uses = [&](const std::vector<int32_t>& indices) {
    for (const int32_t index : indices) unfolding.add(4 + (index >= 0 ? graph.tensors[index].name.size() : 0));
  };
  for (uint32_t i = 0; i < flatbuffers::VectorLength(stored.tensors()); ++i) {
    const Tensor& tensor = graph.tensors.emplace_back(read_tensor(file, *stored.tensors()->Get(i)));
    unfolding.add(sizeof tensor + tensor.name.size() + 8 * tensor.shape.size() + 4 * tensor.quantization.scales.size() +
                  8 * tensor.quantization.zero_points.size());
  }
  for (uint32_t i = 0; i < flatbuffers::VectorLength(stored.operators()); ++i) {
    const Operator& op = graph.operators.emplace_back(read_operator(file, *stored.operators()->Get(i), graph));
    unfolding.add(op.custom_name.size() + op.custom_options.size());
    count_uses(op.inputs);
    count_uses(op.outputs);
  }
  count_uses(graph.inputs = tensor_indices(stored.inputs(), 0, graph));
  count_uses(graph.outputs = tensor_indices(stored.outputs(), 0, graph));
  return graph;
}

class Writer {
 public:
  Bytes write(const Model& model) {
    buffers_.push_back(wire::CreateBuffer(builder_));  // Buffer 0 stands for "no data".
    std::vector<Offset<wire::Subgraph>> subgraphs;
    subgraphs.reserve(model.subgraphs.size());
    for (const Subgraph& graph : model.subgraphs) {
      subgraphs.push_back(add_subgraph(graph, subgraphs.empty() ? "main" : fmt::format("sub{}", subgraphs.size())));
    }

    std::vector<Offset<wire::Metadata>> metadata;
    metadata.reserve(model.metadata.size());
    for (const auto& [name, data] : model.metadata) {
      metadata.push_back(wire::CreateMetadataDirect(builder_, name.c_str(), add_buffer(data)));
    }

    wire::FinishModelBuffer(builder_, wire::CreateModelDirect(builder_, 3, &codes_, &subgraphs,
                                                              model.description.c_str(), &buffers_, &metadata));
    return {builder_.GetBufferPointer(), builder_.GetBufferPointer() + builder_.GetSize()};
  }

 private:
  Offset<wire::Subgraph> add_subgraph(const Subgraph& graph, const std::string& name) {
    std::vector<Offset<wire::Tensor>> tensors;
    tensors.reserve(graph.tensors.size());
    for (const Tensor& tensor : graph.tensors) tensors.push_back(add_tensor(tensor));
    std::vector<Offset<wire::Operator>> operators;
    for (const Operator& op : graph.operators) {
      const bool is_custom = op.code == kCustomOperator;
      const Bytes options(op.custom_options.begin(), op.custom_options.end());
      operators.push_back(wire::CreateOperatorDirect(builder_, codes_.size(), &op.inputs, &op.outputs, op.options_tag,
                                                     add_options(op), is_custom ? &options : nullptr,
                                                     op.intermediates.empty() ? nullptr : &op.intermediates));
      codes_.push_back(wire::CreateOperatorCodeDirect(builder_, static_cast<int8_t>(std::min(op.code, 127)),
                                                      is_custom ? op.custom_name.c_str() : nullptr, 1, op.code));
    }
    return wire::CreateSubgraphDirect(builder_, &tensors, &graph.inputs, &graph.outputs, &operators, name.c_str());
  }

  /// Tensors that view the very same bytes share a buffer, as they do in the file that they were read from.
  uint32_t add_buffer(ByteView data) {
    if (data.empty()) return 0;
    const auto [shared, is_new] = buffer_indices_.try_emplace({data.data(), data.size()}, buffers_.size());
    if (!is_new) return shared->second;
    builder_.ForceVectorAlignment(data.size(), 1, 16);
    buffers_.push_back(wire::CreateBuffer(builder_, builder_.CreateVector(data.data(), data.size())));
    return buffers_.size() - 1;
  }

  Offset<wire::Slots> add_options(const Operator& op) {
    if (op.options_tag == 0) return 0;
    // Converters write an empty container before a variable's name, and Vela's Python core needs it.
    const flatbuffers::uoffset_t first = !op.list_to_write.empty()   ? builder_.CreateVector(op.list_to_write).o
                                         : !op.text_to_write.empty() ? builder_.CreateString("").o
                                                                     : 0;
    const auto text = op.text_to_write.empty() ? 0 : builder_.CreateString(op.text_to_write);
    const flatbuffers::uoffset_t start = builder_.StartTable();
    builder_.AddOffset(flatbuffers::FieldIndexToOffset(0), Offset<void>(first));
    builder_.AddOffset(flatbuffers::FieldIndexToOffset(1), text);
    for (size_t slot = 0; slot < op.options.size(); ++slot) {
      const ByteView bytes = op.options[slot];
      if (bytes.size() == 1) builder_.AddElement(flatbuffers::FieldIndexToOffset(slot), bytes[0]);
      if (bytes.size() == 4) builder_.AddElement(flatbuffers::FieldIndexToOffset(slot), load<uint32_t>(bytes.data()));
    }
    return builder_.EndTable(start);
  }

  Offset<wire::Tensor> add_tensor(const Tensor& tensor) {
    const std::vector<int32_t> shape(tensor.shape.begin(), tensor.shape.end());
    const auto& [scales, zero_points, dimension] = tensor.quantization;
    const auto quantization =
        scales.empty() ? 0 : wire::CreateQuantizationDirect(builder_, &scales, &zero_points, dimension);
    return wire::CreateTensorDirect(builder_, &shape, static_cast<int8_t>(code_of(tensor.type)),
                                    add_buffer(tensor.data), tensor.name.c_str(), quantization, tensor.is_variable);
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Offset<wire::Buffer>> buffers_;
  std::map<std::pair<const uint8_t*, size_t>, uint32_t> buffer_indices_;
  std::vector<Offset<wire::OperatorCode>> codes_;
};

}  // namespace

ByteView Operator::option(size_t slot, size_t size) const {
  if (slot >= options.size() || options[slot].empty()) return {};
  if (options[slot].size() < size) damaged();
  return options[slot].first(size);
}

std::vector<int32_t> Operator::option_list(size_t slot) const {
  if (option(slot, 4).empty()) return {};
  const size_t start = load<uint32_t>(options[slot].data());
  const size_t count = load<uint32_t>(&option(slot, start + 4)[start]);
  if (count > kMaxRank) fail(ErrorKind::kBadInput, "an operator's list has more than {} values", kMaxRank);
  const ByteView bytes = option(slot, start + 4 + 4 * count).subspan(start + 4);
  std::vector<int32_t> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = load<int32_t>(&bytes[4 * i]);
  return values;
}

std::string Operator::option_text(size_t slot) const {
  constexpr size_t kMostCharacters = 1024;
  if (option(slot, 4).empty()) return {};
  const size_t start = load<uint32_t>(options[slot].data());
  const size_t count = load<uint32_t>(&option(slot, start + 4)[start]);
  if (count > kMostCharacters) fail(ErrorKind::kBadInput, "an operator's text has more than {} bytes", kMostCharacters);
  return std::string(as_text(option(slot, start + 4 + count).subspan(start + 4)));
}

uint8_t code_of(NumberType type) {
  const auto* found = std::ranges::find(kTypeCodes, type, &TypeCode::type);
  if (found == kTypeCodes.end()) unsupported(fmt::format("{} in a TFLite file", name_of(type)));
  return found->code;
}

bool is_tflite(ByteView file) { return has_identifier(file, wire::ModelIdentifier()); }

Model parse(ByteView file) {
  if (!is_tflite(file)) fail(ErrorKind::kBadInput, "not a TFLite file");
  flatbuffers::Verifier verifier = verifier_of(file);
  if (!wire::VerifyModelBuffer(verifier)) damaged();
  const wire::Model& stored = *wire::GetModel(file.data());
  element(stored.subgraphs(), 0, "subgraph");

  Model model{.description = flatbuffers::GetString(stored.description())};
  Unfolding unfolding(file.size());
  int64_t operators = 0;
  for (const wire::Subgraph* graph : *stored.subgraphs()) {
    operators += VectorLength(graph->operators());
    check_limit(Limit::kOperators, operators, ErrorKind::kBadInput, "the model has more");
    model.subgraphs.push_back(read_subgraph(file, *graph, unfolding));
  }
  for (uint32_t i = 0; i < flatbuffers::VectorLength(stored.metadata()); ++i) {
    const wire::Metadata& entry = *stored.metadata()->Get(i);
    unfolding.add(entry.name() != nullptr ? entry.name()->size() : 0);
    model.metadata[flatbuffers::GetString(entry.name())] = buffer(file, entry.buffer());
  }
  return model;
}

Bytes write(const Model& model) { return Writer().write(model); }

}  // namespace tosafuzz::formats::tflite
