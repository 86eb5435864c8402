#include <tosa_generated.h>

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "formats/flatbuffer.h"
#include "tosa/serializer/converters.h"
#include "tosa/serializer/downgrade.h"
#include "tosa/serializer/serializer.h"
#include "tosa/verifier.h"

namespace tosafuzz::tosa {
namespace {

using Name = flatbuffers::Offset<flatbuffers::String>;
using NameList = flatbuffers::Offset<flatbuffers::Vector<Name>>;
using Data = flatbuffers::Offset<flatbuffers::Vector<uint8_t>>;

/// An upper bound on the file's size.
int64_t size_bound(const std::vector<const Graph*>& graphs) {
  int64_t size = 0;
  const auto add_tensor = [&](const std::string& name, const TensorType& type, bool has_data) {
    size += 160 + 2 * std::ssize(name) + 4L * type.rank() + (has_data ? packed_size(type) : 0);
  };
  for (const Graph* graph : graphs) {
    size += 256;
    for (const Value& value : graph->values) add_tensor(value.name, value.type, value.constant.has_value());
    for (const Variable& variable : graphs.front()->variables) add_tensor(variable.name, variable.type, true);
    for (const Node& node : graph->nodes) {
      const Attributes& a = node.attributes;
      size += 256 + 4 * std::ssize(node.inputs) + std::ssize(a.name) + std::ssize(a.domain_name) +
              std::ssize(a.implementation_attrs);
    }
  }
  return size;
}

/// What the blocks of one file share.
struct Output {
  const Layout& layout;
  const std::vector<Variable>& variables;
  flatbuffers::FlatBufferBuilder builder;
  /// Before the number in the name of each variable's tensor. No other tensor's name begins so.
  std::string variable_prefix = "Variable_";
  /// Those that are named and not yet written, after the number that are.
  std::deque<const Graph*> waiting;
  size_t named = 0;
};

std::string block_name(size_t index) { return index == 0 ? "main" : fmt::format("subgraph{}", index); }

class BlockWriter {
 public:
  BlockWriter(Output& output, const Graph& graph)
      : output_(output),
        layout_(output.layout),
        builder_(output.builder),
        graph_(graph),
        names_(stored_names(graph)),
        written_(graph.values.size()) {}

  /// Arm's reference model wants a region for each block, and finds the first by the name "main".
  flatbuffers::Offset<wire::Region> write(size_t index) {
    if (index == 0) {
      for (const Variable& each : output_.variables) variable(each.name);
    }
    const auto inputs = name_list(graph_.inputs);
    for (const Node& node : graph_.nodes) add_node(node);
    const auto outputs = name_list(graph_.outputs);

    const Name own = builder_.CreateString(block_name(index));
    const auto operators = builder_.CreateVector(operators_);
    const auto tensors = builder_.CreateVector(tensors_);
    const auto shapes = layout_.is_old() ? 0 : builder_.CreateVector(shapes_);
    const auto block = wire::CreateBlock(builder_, own, operators, tensors, inputs, outputs, shapes);
    return wire::CreateRegion(builder_, own, builder_.CreateVector(&block, 1));
  }

 private:
  /// A field before its table is begun, which is when FlatBuffers wants vectors written.
  struct Pending {
    flatbuffers::Offset<void> vector;
    int64_t number = 0;
  };

  template <class T = int32_t>
  flatbuffers::Offset<flatbuffers::Vector<T>> list(const IntList& values) {
    return builder_.CreateVectorScalarCast<T>(values.data(), values.size());
  }

  /// Padded with zeros to a multiple of 8 bytes, as by Arm's own writer.
  Data packed(const Tensor& tensor) {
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
    const Data data = value.constant ? packed(*value.constant) : 0;
    if (is_shape && !layout_.is_old()) {
      shapes_.push_back(wire::CreateShapeValue(builder_, stored, value.type.size(), data));
    } else {
      tensors_.push_back(
          wire::CreateTensor(builder_, stored, list(value.type.shape), number_of(layout_, value.type.dtype), data));
    }
    if (value.constant) {
      add_node(
          {.op = is_shape && layout_.has(quirk::kShapesAreInputs) ? Op::kConstShape : Op::kConst, .outputs = {id}});
    }
    return stored;
  }

  /// Each block that uses a variable declares it, under the same name.
  NameList variable(const std::string& own) {
    const auto [place, is_new] = variables_.try_emplace(own);
    if (!is_new) return builder_.CreateVector(&place->second, 1);
    const auto found = std::ranges::find(output_.variables, own, &Variable::name);
    if (found == output_.variables.end()) fail(ErrorKind::kBadInput, "the variable '{}' is not declared", own);
    place->second =
        builder_.CreateString(fmt::format("{}{}", output_.variable_prefix, found - output_.variables.begin()));
    const auto shape = list(found->type.shape);
    const std::optional<Tensor>& initial = found->initial;
    const Data data = initial ? packed(*initial) : 0;
    tensors_.push_back(wire::CreateTensor(builder_, place->second, shape, number_of(layout_, found->type.dtype), data,
                                          true, false, builder_.CreateString(own)));
    return builder_.CreateVector(&place->second, 1);
  }

  NameList name_list(const std::vector<ValueId>& ids) {
    std::vector<Name> names;
    names.reserve(ids.size());
    for (const ValueId id : ids) names.push_back(name(id));
    return builder_.CreateVector(names);
  }

  template <class T>
  Pending attribute(const Node& node, const T& value) {
    if constexpr (std::is_same_v<T, IntList>) {
      return {list(value).Union()};
    } else if constexpr (std::is_same_v<T, Scalar>) {
      const DType dtype = node.inputs.empty() ? DType::kInt64 : graph_.type(node.inputs[0]).dtype;
      return {packed(Tensor::filled({dtype, {}}, value.value)).Union()};
    } else if constexpr (std::is_same_v<T, std::string>) {
      return {builder_.CreateString(value).Union()};
    } else if constexpr (std::is_same_v<T, Subgraph>) {
      if (!value.graph) return {};
      output_.waiting.push_back(value.graph.get());
      return {builder_.CreateString(block_name(++output_.named)).Union()};
    } else if constexpr (std::is_same_v<T, DType>) {
      return {{}, number_of(layout_, value)};
    } else {
      return {{}, static_cast<int64_t>(value)};
    }
  }

  Pending field_value(const Node& node, const StoredField& field) {
    if (field.attribute != nullptr) {
      return std::visit([&](auto member) { return attribute(node, node.attributes.*member); }, field.attribute->member);
    }
    const std::optional<Tensor> value = layout_.is_old() ? old_field(graph_, node, layout_, field.name) : std::nullopt;
    if (!value) return {};
    switch (field.wire) {
      case Wire::kInts: return {list(value->values()).Union()};
      case Wire::kShorts: return {list<int16_t>(value->values()).Union()};
      case Wire::kBytes: return {packed(*value).Union()};
      default: return {{}, (*value)[0]};
    }
  }

  flatbuffers::Offset<wire::Slots> attribute_table(const Node& node, const StoredForm& form) {
    std::vector<Pending> values;
    values.reserve(form.fields.size());
    for (const StoredField& field : form.fields) values.push_back(field_value(node, field));
    const flatbuffers::uoffset_t start = builder_.StartTable();
    for (size_t slot = 0; slot < values.size(); ++slot) {
      const flatbuffers::voffset_t field = flatbuffers::FieldIndexToOffset(slot);
      switch (form.fields[slot].wire) {
        case Wire::kInt: builder_.AddElement<int32_t>(field, static_cast<int32_t>(values[slot].number), 0); break;
        case Wire::kFlag: builder_.AddElement<uint8_t>(field, static_cast<uint8_t>(values[slot].number), 0); break;
        default: builder_.AddOffset(field, values[slot].vector);
      }
    }
    return builder_.EndTable(start);
  }

  std::vector<ValueId> stored_inputs(const Node& node) const {
    std::vector<ValueId> inputs = node.inputs;
    while (!inputs.empty() && is_field(layout_, node.op, info(node.op).operand(inputs.size() - 1))) inputs.pop_back();
    return inputs;
  }

  /// Arm's tools read and write a variable with an IDENTITY that has the tag of the real operator.
  void add_node(const Node& node) {
    const bool reads = node.op == Op::kVariableRead;
    const bool writes = node.op == Op::kVariableWrite;
    const NameList inputs = reads              ? variable(node.attributes.name)
                            : layout_.is_old() ? name_list(stored_inputs(node))
                                               : name_list(node.inputs);
    const NameList outputs = writes ? variable(node.attributes.name) : name_list(node.outputs);
    const uint32_t number = layout_.number_of(reads || writes ? Op::kIdentity : node.op);
    const StoredForm& form = layout_.operators[number];
    // In 0.90 these kept their tables, though all that those held had become inputs.
    const bool is_emptied = layout_.is_old() && layout_.has(quirk::kShapesAreInputs) &&
                            (node.op == Op::kReshape || node.op == Op::kSlice || node.op == Op::kTile);
    const uint8_t tag = is_emptied ? 0 : (reads || writes) && !layout_.is_old() ? layout_.number_of(node.op) : form.tag;
    operators_.push_back(
        wire::CreateOperator(builder_, number, tag, tag != 0 ? attribute_table(node, form) : 0, inputs, outputs));
  }

  Output& output_;
  const Layout& layout_;
  flatbuffers::FlatBufferBuilder& builder_;
  const Graph& graph_;
  std::vector<std::string> names_;
  std::vector<Name> written_;
  std::unordered_map<std::string, Name> variables_;
  std::vector<flatbuffers::Offset<wire::Operator>> operators_;
  std::vector<flatbuffers::Offset<wire::Tensor>> tensors_;
  std::vector<flatbuffers::Offset<wire::ShapeValue>> shapes_;
};

Bytes write_as(const Graph& graph, const Layout& layout) {
  const std::vector<const Graph*> graphs = all_graphs(graph);
  // An old layout holds narrow operands as lists of int32.
  const int64_t size = size_bound(graphs) * (layout.is_old() ? 4 : 1);
  if (size > formats::kMaxFlatBufferBytes) unsupported("a .tosa file of 2 GiB or more");
  Output output{layout, graph.variables, flatbuffers::FlatBufferBuilder(size)};
  for (const Graph* each : graphs) {
    for (const Value& value : each->values) {
      while (!graph.variables.empty() && value.name.starts_with(output.variable_prefix)) output.variable_prefix += '_';
    }
  }

  std::vector<flatbuffers::Offset<wire::Region>> regions;
  for (output.waiting.push_back(&graph); !output.waiting.empty(); output.waiting.pop_front()) {
    regions.push_back(BlockWriter(output, *output.waiting.front()).write(regions.size()));
  }
  flatbuffers::FlatBufferBuilder& builder = output.builder;
  const Stamp stamp = layout.stamp.value_or(Stamp());
  const auto version = wire::CreateVersion(builder, stamp.major, stamp.minor, 0, stamp.is_draft);
  wire::FinishFileBuffer(builder, wire::CreateFile(builder, version, builder.CreateVector(regions)));
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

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
  const auto has_shape_operator = [](const Graph* each) {
    return std::ranges::any_of(each->nodes, [](const Node& node) { return info(node.op).family == Family::kShape; });
  };
  if (std::ranges::any_of(all_graphs(graph), has_shape_operator) || uses_draft_tensors(graph)) {
    return serialize_as(graph, "1.1");
  }
  return write_as(graph, current_layout());
}

Bytes serialize_as(Graph graph, std::string_view version) {
  const auto layouts = all_layouts();
  const auto layout = std::ranges::find(layouts, version, &Layout::name);
  if (layout == layouts.end() || !layout->stamp) {
    fail(ErrorKind::kBadInput, "cannot write version '{}'; the versions are 1.1, 1.0, 0.90 and 0.80", version);
  }
  if (version != "1.1" && uses_draft_tensors(graph)) {
    unsupported(fmt::format("the operators and types of the TOSA 1.1 draft in a file of TOSA {}", version));
  }
  fold_missing_shape_operators(graph, *layout);
  if (layout->is_old()) check_has_old_form(graph, *layout);
  return write_as(graph, *layout);
}

}  // namespace tosafuzz::tosa
