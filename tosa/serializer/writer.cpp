#include <tosa_generated.h>

#include <unordered_set>

#include "formats/error.h"
#include "formats/limits.h"
#include "tosa/serializer/converters.h"
#include "tosa/serializer/serializer.h"

namespace tosafuzz::tosa {
namespace {

using flatbuffers::Offset;
using Name = Offset<flatbuffers::String>;

/// An upper bound on the file's size.
int64_t size_bound(const Graph& graph) {
  int64_t size = 256;
  for (const Value& value : graph.values) {
    size += 160 + std::ssize(value.name) + 4L * value.type.rank() + (value.constant ? packed_size(value.type) : 0);
  }
  for (const Node& node : graph.nodes) size += 256 + 4 * std::ssize(node.inputs);
  return size;
}

class Writer {
 public:
  Writer(const Graph& graph, size_t capacity)
      : graph_(graph), builder_(capacity), names_(stored_names(graph)), written_(graph.values.size()) {}

  Bytes write() {
    const auto inputs = name_list(graph_.inputs);
    for (const Node& node : graph_.nodes) add_node(node);
    const auto outputs = name_list(graph_.outputs);

    // Arm's reference model finds the graph by these two names.
    const Name main = builder_.CreateString("main");
    const auto operators = builder_.CreateVector(operators_);
    const auto tensors = builder_.CreateVector(tensors_);
    const auto block =
        wire::CreateBlock(builder_, main, operators, tensors, inputs, outputs, builder_.CreateVector(shapes_));
    const auto region = wire::CreateRegion(builder_, main, builder_.CreateVector(&block, 1));
    const auto version = wire::CreateVersion(builder_, 1, 0, 0, false);
    wire::FinishFileBuffer(builder_, wire::CreateFile(builder_, version, builder_.CreateVector(&region, 1)));
    return {builder_.GetBufferPointer(), builder_.GetBufferPointer() + builder_.GetSize()};
  }

 private:
  using NameList = Offset<flatbuffers::Vector<Name>>;

  Offset<flatbuffers::Vector<int32_t>> int32_list(const IntList& values) {
    return builder_.CreateVectorScalarCast<int32_t>(values.data(), values.size());
  }

  /// Padded with zeros to a multiple of 8 bytes, as by Arm's own writer.
  Offset<flatbuffers::Vector<uint8_t>> packed(const Tensor& tensor) {
    const int64_t size = packed_size(tensor.type());
    const int64_t padded = round_up(size, 8);
    uint8_t* data = nullptr;
    builder_.ForceVectorAlignment(padded, 1, 8);
    const auto offset = builder_.CreateUninitializedVector(padded, &data);
    pack(tensor, data);
    std::fill(data + size, data + padded, 0);
    return offset;
  }

  /// Writes the value when it is first met, with the operator that gives it if it is a constant.
  Name name(ValueId id) {
    if (!written_[id].IsNull()) return written_[id];
    const Name stored = written_[id] = builder_.CreateString(names_[id]);
    const Value& value = graph_.values[id];
    const bool is_shape = value.type.dtype == DType::kShape;
    const auto data = value.constant ? packed(*value.constant) : 0;
    if (is_shape) {
      shapes_.push_back(wire::CreateShapeValue(builder_, stored, value.type.size(), data));
    } else {
      tensors_.push_back(wire::CreateTensor(builder_, stored, int32_list(value.type.shape),
                                            static_cast<uint32_t>(value.type.dtype), data));
    }
    if (value.constant) add_node({.op = is_shape ? Op::kConstShape : Op::kConst, .outputs = {id}});
    return stored;
  }

  NameList name_list(const std::vector<ValueId>& ids) {
    std::vector<Name> names;
    names.reserve(ids.size());
    for (const ValueId id : ids) names.push_back(name(id));
    return builder_.CreateVector(names);
  }

  Offset<void> attribute_table(const Node& node) {
    const std::vector<AttributeField>& fields = info(node.op).attributes;
    // FlatBuffers wants a table's vectors written before the table is begun.
    std::vector<Offset<void>> vectors(fields.size());
    for (size_t slot = 0; slot < fields.size(); ++slot) {
      if (const auto* list = std::get_if<IntList Attributes::*>(&fields[slot].member)) {
        vectors[slot] = int32_list(node.attributes.**list).Union();
      } else if (const auto* scalar = std::get_if<Scalar Attributes::*>(&fields[slot].member);
                 scalar != nullptr && !node.inputs.empty()) {
        const DType dtype = graph_.type(node.inputs[0]).dtype;
        vectors[slot] = packed(Tensor::filled({dtype, {}}, (node.attributes.**scalar).value)).Union();
      }
    }
    const flatbuffers::uoffset_t start = builder_.StartTable();
    for (size_t slot = 0; slot < fields.size(); ++slot) {
      const flatbuffers::voffset_t field = flatbuffers::FieldIndexToOffset(slot);
      std::visit(
          [&]<class T>(T Attributes::* member) {
            if constexpr (std::is_class_v<T>) {
              builder_.AddOffset(field, vectors[slot]);
            } else {
              using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, uint32_t>;
              builder_.AddElement<Stored>(field, static_cast<Stored>(node.attributes.*member), 0);
            }
          },
          fields[slot].member);
    }
    return builder_.EndTable(start);
  }

  void add_node(const Node& node) {
    const NameList inputs = name_list(node.inputs);
    const NameList outputs = name_list(node.outputs);
    const auto number = static_cast<uint8_t>(node.op);
    operators_.push_back(
        wire::CreateOperator(builder_, number, wire::Attribute{number}, attribute_table(node), inputs, outputs));
  }

  const Graph& graph_;
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<std::string> names_;
  std::vector<Name> written_;
  std::vector<Offset<wire::Operator>> operators_;
  std::vector<Offset<wire::Tensor>> tensors_;
  std::vector<Offset<wire::ShapeValue>> shapes_;
};

}  // namespace

std::vector<std::string> stored_names(const Graph& graph) {
  std::vector<std::string> names;
  names.reserve(graph.values.size());
  std::unordered_set<std::string_view> taken;
  int64_t next = 0;
  for (const Value& value : graph.values) {
    names.push_back(value.name);
    if (!value.name.empty()) continue;
    if (next == 0) {
      for (const Value& other : graph.values) taken.insert(other.name);
    }
    while (taken.contains(names.back())) names.back() = fmt::format("const{}", next++);
  }
  return names;
}

Bytes serialize(const Graph& graph) {
  const int64_t size = size_bound(graph);
  if (size > formats::kMaxFileBytes) unsupported("a .tosa file of 2 GiB or more");
  return Writer(graph, size).write();
}

}  // namespace tosafuzz::tosa
