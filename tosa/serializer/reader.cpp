#include "tosa/serializer/reader.h"

#include <tosa_generated.h>

#include <unordered_map>
#include <unordered_set>

#include "formats/flatbuffer.h"
#include "formats/limits.h"
#include "tosa/rules.h"
#include "tosa/serializer/constants.h"
#include "tosa/serializer/converters.h"
#include "tosa/serializer/extent.h"
#include "tosa/serializer/name_table.h"
#include "tosa/serializer/upgrade.h"

namespace tosafuzz::tosa {
namespace {

using flatbuffers::Offset;
using flatbuffers::Vector;
using formats::view;
using NameVector = Vector<Offset<flatbuffers::String>>;

template <class T, class Body>
void for_each(const Vector<T>* list, const Body& body) {
  if (list == nullptr) return;
  for (const auto& element : *list) body(*element);
}

std::string_view view(const flatbuffers::String* text) {
  return text != nullptr ? std::string_view(text->c_str(), text->size()) : std::string_view();
}

Shape read_shape(const Vector<int32_t>* list) {
  if (list == nullptr) return {};
  if (list->size() > formats::kMaxRank) {
    fail(ErrorKind::kBadInput, "a shape has {} values, above the limit of {}", list->size(), formats::kMaxRank);
  }
  return {list->begin(), list->end()};
}

/// What the blocks of one file share.
struct Source {
  std::shared_ptr<const Bytes> file;
  const Layout& layout;
  const std::filesystem::path& folder;
  bool is_big_endian = false;
  std::vector<const wire::Block*> blocks;
  std::unordered_map<std::string_view, const wire::Block*> by_name;  // Its own, or its region's.
  std::vector<Variable> variables;
  std::unordered_map<std::string_view, size_t> variable_of_tensor;
  /// Operators can share a block, which is then read once for each.
  formats::Unfolding unfolding{file->size()};
  int64_t operators = 0;

  void spend(size_t bytes) { unfolding.add(bytes); }

  void add_blocks(const Vector<Offset<wire::Block>>* list, std::string_view region = {}) {
    for_each(list, [&](const wire::Block& block) {
      blocks.push_back(&block);
      by_name.emplace(view(block.name()), &block);
      if (!region.empty()) by_name.emplace(region, &block);
    });
  }
};

/// A value of the enclosing graph that a subgraph reads, and the input that stands for it.
struct Capture {
  ValueId outer;
  ValueId inner;
};

class BlockReader {
 public:
  BlockReader(Source& source, BlockReader* outer)
      : source_(source), layout_(source.layout), outer_(outer), depth_(outer != nullptr ? outer->depth_ + 1 : 0) {
    check_limit(formats::Limit::kNesting, depth_, ErrorKind::kBadInput, "subgraphs are nested deeper");
  }

  void read(const wire::Block& block) {
    declare_all(block);
    graph_.inputs = ids(block.inputs());
    read_constants(block);
    for_each(block.operators(), [&](const wire::Operator& op) { add_operator(op); });
    graph_.outputs = ids(block.outputs());
    for (const Capture& capture : captures_) graph_.inputs.push_back(capture.inner);
    sort_nodes(graph_);
  }

  Graph take() && { return std::move(graph_); }

 private:
  struct Stored {
    ByteView data;
    bool is_unsigned = false;
  };

  ValueId add_value(std::string name, TensorType type, Stored stored) {
    source_.spend(name.size() + 64);
    const ValueId id = graph_.add_value({std::move(name), std::move(type), std::nullopt});
    stored_.resize(id);  // An upgrade adds constants.
    stored_.push_back(stored);
    return id;
  }

  /// With a name that no other value has.
  ValueId add_like(std::string_view stem, TensorType type) {
    std::string name;
    do {
      name = fmt::format("{}.{}", stem, ++made_);
    } while (knows(name));
    return add_value(std::move(name), std::move(type), {});
  }

  bool knows(std::string_view name) const {
    return ids_.contains(name) || source_.variable_of_tensor.contains(name) ||
           (outer_ != nullptr && outer_->knows(name));
  }

  void declare(std::string_view name, TensorType type, Stored stored) {
    if (name.empty()) fail(ErrorKind::kBadInput, "a tensor has no name");
    // Some writers declare again what a subgraph takes from outside.
    if (outer_ != nullptr && stored.data.empty() && !defined_.contains(name) && outer_->knows(name)) return;
    if (!ids_.add(name, static_cast<ValueId>(graph_.values.size()))) {
      fail(ErrorKind::kBadInput, "two tensors are named '{}'", name);
    }
    add_value(std::string(name), std::move(type), stored);
  }

  void declare_all(const wire::Block& block) {
    if (outer_ != nullptr) {
      const auto define = [&](const flatbuffers::String& name) { defined_.insert(view(&name)); };
      for_each(block.inputs(), define);
      for_each(block.operators(), [&](const wire::Operator& op) { for_each(op.outputs(), define); });
    }
    // Not for a subgraph, of which a small file could have many open at once.
    if (outer_ == nullptr) {
      const size_t count = VectorLength(block.tensors()) + VectorLength(block.shapes());
      graph_.values.reserve(count);
      stored_.reserve(count);
      ids_.reserve(count);
    }
    for_each(block.tensors(), [&](const wire::Tensor& tensor) { declare_tensor(tensor); });
    for_each(block.shapes(), [&](const wire::ShapeValue& shape) {
      declare(view(shape.name()), {DType::kShape, {shape.length()}}, {view(shape.data())});
    });
  }

  void declare_tensor(const wire::Tensor& tensor) {
    const std::string_view name = view(tensor.name());
    const bool has_flags = !layout_.has(quirk::kShortTensors);
    if (has_flags && tensor.is_unranked()) unsupported("unranked tensors");
    if (tensor.scale_type() != 0) unsupported("the block-scaled tensors of the TOSA 1.1 draft");
    const auto [dtype, is_unsigned] = type_numbered(layout_, tensor.type());
    if (dtype == DType::kNone) fail(kWrongLayout, "tensor '{}' has no type", name);
    TensorType type{dtype, read_shape(tensor.shape())};
    Stored stored{view(tensor.data()), is_unsigned};
    if (const ByteView file = *source_.file; tensor.data_offset() > 1) {
      if (tensor.data_offset() > file.size() || tensor.data_size() > file.size() - tensor.data_offset()) damaged();
      stored.data = file.subspan(tensor.data_offset(), tensor.data_size());
    }
    // In 0.80 a shape of one value had rank 0.
    if (dtype == DType::kShape && type.rank() != 1) {
      type.shape = {type.shape.empty() && !layout_.is_old() ? 0 : type.size()};
    }
    if (!has_flags || !tensor.is_variable()) return declare(name, std::move(type), stored);

    if (!source_.variable_of_tensor.emplace(name, source_.variables.size()).second) return;
    const std::string_view own = view(tensor.variable_name());
    source_.spend(own.size() + name.size());
    Variable& variable = source_.variables.emplace_back(Variable{std::string(own.empty() ? name : own), type});
    if (!stored.data.empty()) variable.initial = constant(name, type, stored);
  }

  Tensor constant(std::string_view name, const TensorType& type, const Stored& stored) const {
    source_.spend(stored.data.size());
    return with_context([&] { return fmt::format("constant '{}'", name); },
                        [&] {
                          if (!layout_.is_old()) return unpack(type, stored.data, source_.file);
                          const OldConstant old{type, stored.is_unsigned, source_.is_big_endian, stored.data};
                          return unpack_old(layout_, old, source_.folder);
                        });
  }

  void read_constants(const wire::Block& block) {
    enum class Role : uint8_t { kNone, kInput, kPlaceholder, kConstant, kResult };
    std::vector<Role> roles(graph_.values.size());
    for (const ValueId id : graph_.inputs) roles[id] = Role::kInput;
    for_each(block.operators(), [&](const wire::Operator& op) {
      const StoredForm& form = form_of(layout_, op);
      const bool is_constant = form.op == Op::kConst || form.op == Op::kConstShape;
      if (is_constant && (VectorLength(op.inputs()) != 0 || VectorLength(op.outputs()) != 1)) {
        broken(Rule::kOperandCount, "a {} must have no input and one output", form.name);
      }
      for_each(op.outputs(), [&](const flatbuffers::String& name) {
        const ValueId id = ids_.find(view(&name));
        if (id == NameTable::kUnknown) return;
        Role& role = roles[id];
        if (form.name == "PLACEHOLDER" && role != Role::kInput) fail(kWrongLayout, "a PLACEHOLDER gives no input");
        if (is_constant && role == Role::kConstant) broken(Rule::kDataflow, "%{} is defined twice", view(&name));
        // Arm's generator can leave a constant empty and list it as an input.
        if (is_constant && role == Role::kInput && stored_[id].data.empty() && !layout_.is_old()) return;
        role = form.name == "PLACEHOLDER" ? Role::kPlaceholder : is_constant ? Role::kConstant : Role::kResult;
      });
    });
    if (outer_ == nullptr) graph_.nodes.reserve(std::ranges::count(roles, Role::kResult));
    for (ValueId id = 0; id < std::ssize(roles); ++id) {
      if (roles[id] == Role::kInput && outer_ == nullptr && layout_.has(quirk::kPlaceholders)) {
        fail(kWrongLayout, "an input has no PLACEHOLDER");
      }
      // Some writers store a constant's data and no CONST operator for it.
      if (roles[id] == Role::kConstant || (roles[id] == Role::kNone && !stored_[id].data.empty())) {
        Value& value = graph_.values[id];
        value.constant = constant(value.name, value.type, stored_[id]);
      }
    }
  }

  const Variable* variable_named(std::string_view tensor) const {
    const auto found = source_.variable_of_tensor.find(tensor);
    return found == source_.variable_of_tensor.end() || ids_.contains(tensor) ? nullptr
                                                                              : &source_.variables[found->second];
  }

  /// A tensor of an enclosing block becomes a copy, if it is a constant, or else a further input.
  ValueId id_of(std::string_view name) {
    source_.spend(4 + name.size());
    if (const ValueId id = ids_.find(name); id != NameTable::kUnknown) return id;
    if (const Variable* variable = variable_named(name)) {
      const ValueId id = add_like(name, variable->type);
      graph_.nodes.push_back({Op::kVariableRead, {}, {id}, {.name = variable->name}});
      return id;
    }
    if (outer_ == nullptr) broken(Rule::kDataflow, "the tensor '{}' is used but not declared", name);
    const ValueId outer = outer_->id_of(name);
    const Value& value = outer_->graph_.values[outer];
    const ValueId inner = add_value(value.name, value.type, {{}, outer_->is_unsigned(outer)});
    ids_.add(name, inner);
    graph_.values[inner].constant = value.constant;
    if (!value.constant) captures_.push_back({outer, inner});
    return inner;
  }

  bool is_unsigned(ValueId id) const { return id < std::ssize(stored_) && stored_[id].is_unsigned; }

  std::vector<ValueId> ids(const NameVector* names) {
    std::vector<ValueId> result;
    result.reserve(VectorLength(names));
    for_each(names, [&](const flatbuffers::String& name) { result.push_back(id_of(view(&name))); });
    return result;
  }

  /// A file reads or writes a variable by naming it as an operand of any operator, mostly IDENTITY.
  bool add_variable_copy(const wire::Operator& op) {
    if (VectorLength(op.inputs()) != 1 || VectorLength(op.outputs()) != 1) return false;
    const Variable* from = variable_named(view(op.inputs()->Get(0)));
    const Variable* to = variable_named(view(op.outputs()->Get(0)));
    if (to != nullptr) {
      graph_.nodes.push_back({Op::kVariableWrite, ids(op.inputs()), {}, {.name = to->name}});
    } else if (from != nullptr) {
      graph_.nodes.push_back({Op::kVariableRead, {}, ids(op.outputs()), {.name = from->name}});
    }
    return from != nullptr || to != nullptr;
  }

  /// Most of a network's operators are constants, of which read_constants() has left nothing to read or to check.
  bool is_bare_constant(const wire::Operator& op) const {
    const StoredForm& form = form_of(layout_, op);
    return form.op == Op::kConst && !layout_.is_old() && form.fields.empty() &&
           (op.attribute_tag() == 0 || op.attribute_tag() == form.tag);
  }

  void add_operator(const wire::Operator& op) {
    if (is_bare_constant(op)) return source_.spend(64);
    StoredOperator stored = read_operator(layout_, op, *source_.file);
    Node& node = stored.node;
    source_.spend(64 + node.attributes.name.size() + node.attributes.domain_name.size() +
                  node.attributes.implementation_attrs.size());
    for (const FieldValue& field : stored.fields) source_.spend(field.ints.size() + field.floats.size());
    const Family family = stored.form.op ? info(node.op).family : Family::kCustom;
    if (family == Family::kDeclaration) return;
    check_limit(formats::Limit::kOperators, ++source_.operators, ErrorKind::kBadInput, "the graph has more");
    if ((family == Family::kVariable || node.op == Op::kIdentity) && add_variable_copy(op)) return;

    node.inputs = ids(op.inputs());
    std::vector<Node> writes;
    for_each(op.outputs(), [&](const flatbuffers::String& name) {
      const Variable* variable = variable_named(view(&name));
      node.outputs.push_back(variable != nullptr ? add_like(view(&name), variable->type) : id_of(view(&name)));
      if (variable != nullptr) {
        writes.push_back({Op::kVariableWrite, {node.outputs.back()}, {}, {.name = variable->name}});
      }
    });
    if (family == Family::kControlFlow) read_subgraphs(stored);
    if (layout_.is_old()) {
      const auto add_result = [&](ValueId like, TensorType type) {
        return add_like(graph_.values[like].name, std::move(type));
      };
      upgrade(std::move(stored), {graph_, layout_, add_result, [&](ValueId id) { return is_unsigned(id); }});
    } else {
      add_current(stored);
    }
    std::ranges::move(writes, std::back_inserter(graph_.nodes));
  }

  void add_current(StoredOperator& stored) {
    Node& node = stored.node;
    if (node.op == Op::kClamp && !node.inputs.empty()) {
      with_context([&] { return describe(graph_, node); },
                   [&] {
                     const TensorType element{graph_.type(node.inputs[0]).dtype, {}};
                     node.attributes.min_val.value = unpack(element, stored["min_val"].bytes)[0];
                     node.attributes.max_val.value = unpack(element, stored["max_val"].bytes)[0];
                   });
    }
    graph_.nodes.push_back(std::move(node));
  }

  void read_subgraphs(StoredOperator& stored) {
    Node& node = stored.node;
    std::array<BlockReader, 2> readers{{{source_, this}, {source_, this}}};
    std::vector<ValueId> captured;
    for (size_t i = 0; i < readers.size(); ++i) {
      const std::string_view name = as_text(stored[info(node.op).attributes[i].name].bytes);
      const auto found = source_.by_name.find(name);
      if (found == source_.by_name.end()) {
        broken(Rule::kAttribute, "{}: the file has no graph '{}'", describe(graph_, node), name);
      }
      readers.at(i).read(*found->second);
      for (const Capture& capture : readers.at(i).captures_) captured.push_back(capture.outer);
    }
    std::ranges::sort(captured);
    captured.erase(std::ranges::unique(captured).begin(), captured.end());

    const bool is_loop = node.op == Op::kWhileLoop;
    readers[0].take_as_inputs(captured, false);
    readers[1].take_as_inputs(captured, is_loop);
    for (const ValueId id : captured) {
      node.inputs.push_back(id);
      if (is_loop) node.outputs.push_back(add_like(graph_.values[id].name, graph_.type(id)));
    }
    node.attributes.first_graph.graph = std::make_shared<Graph>(std::move(readers[0]).take());
    node.attributes.second_graph.graph = std::make_shared<Graph>(std::move(readers[1]).take());
  }

  /// Both subgraphs of an operator take all that either reads from outside. A loop's body must also hand them on.
  void take_as_inputs(const std::vector<ValueId>& captured, bool hands_on) {
    graph_.inputs.resize(graph_.inputs.size() - captures_.size());
    std::unordered_map<ValueId, ValueId> own;
    for (const Capture& capture : captures_) own.emplace(capture.outer, capture.inner);
    for (const ValueId outer : captured) {
      const Value& value = outer_->graph_.values[outer];
      graph_.inputs.push_back(own.contains(outer) ? own[outer] : add_like(value.name, value.type));
      if (!hands_on) continue;
      graph_.outputs.push_back(add_like(value.name, value.type));
      graph_.nodes.push_back({Op::kIdentity, {graph_.inputs.back()}, {graph_.outputs.back()}});
    }
  }

  Source& source_;
  const Layout& layout_;
  BlockReader* outer_;
  int depth_;
  Graph graph_;
  NameTable ids_;
  std::unordered_set<std::string_view> defined_;  // In a subgraph: its inputs and results.
  std::vector<Stored> stored_;                    // By value.
  std::vector<Capture> captures_;
  int64_t made_ = 0;
};

bool has_big_endian_floats(const Source& source) {
  std::vector<ByteView> constants;
  for (const wire::Block* block : source.blocks) {
    for_each(block->tensors(), [&](const wire::Tensor& tensor) {
      const DType dtype = type_numbered(source.layout, tensor.type()).dtype;
      if (dtype == DType::kFp32 || dtype == DType::kBf16) constants.push_back(view(tensor.data()));
    });
  }
  return look_big_endian(constants);
}

}  // namespace

Graph read_as(const std::shared_ptr<const Bytes>& file, const Layout& layout, std::optional<bool> is_big_endian,
              const std::filesystem::path& folder) {
  Source source{file, layout, folder};
  verify_file(*file, !layout.has(quirk::kNoRegions));
  if (layout.has(quirk::kNoRegions)) {
    source.add_blocks(flatbuffers::GetRoot<wire::FileOfBlocks>(file->data())->blocks());
  } else {
    for_each(wire::GetFile(file->data())->regions(),
             [&](const wire::Region& region) { source.add_blocks(region.blocks(), view(region.name())); });
  }
  if (source.blocks.empty()) fail(kWrongLayout, "the .tosa file holds no graph");
  source.is_big_endian = layout.has(quirk::kBigEndianFloats) && is_big_endian.value_or(has_big_endian_floats(source));

  const auto main = source.by_name.find("main");
  BlockReader reader(source, nullptr);
  reader.read(main != source.by_name.end() ? *main->second : *source.blocks.front());
  Graph graph = std::move(reader).take();
  if (graph.outputs.empty() && graph.nodes.empty() && layout.is_old()) {
    fail(kWrongLayout, "the .tosa file holds no graph");
  }
  graph.variables = std::move(source.variables);
  return graph;
}

}  // namespace tosafuzz::tosa
