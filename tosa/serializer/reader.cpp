#include <tosa_generated.h>

#include <array>
#include <queue>
#include <unordered_map>

#include "formats/error.h"
#include "formats/limits.h"
#include "tosa/rules.h"
#include "tosa/serializer/converters.h"
#include "tosa/serializer/serializer.h"

namespace tosafuzz::tosa {
namespace {

using flatbuffers::Offset;
using flatbuffers::Vector;

// What the 1.1 draft numbers after the last operator and the last type of 1.0, so that it can be refused by name.
constexpr auto kDraftOperators = std::to_array<std::string_view>({"MATMUL_T_BLOCK_SCALED",
                                                                  "CAST_FROM_BLOCK_SCALED",
                                                                  "CAST_TO_BLOCK_SCALED",
                                                                  "DIM",
                                                                  "CONCAT_SHAPE",
                                                                  "ADD_SHAPE",
                                                                  "SUB_SHAPE",
                                                                  "MUL_SHAPE",
                                                                  "SLICE_SHAPE",
                                                                  "EXP2_SHAPE",
                                                                  "LOG2_CEIL_SHAPE",
                                                                  "LOG2_FLOOR_SHAPE",
                                                                  "MAX_SHAPE",
                                                                  "MIN_SHAPE",
                                                                  "MOD_SHAPE",
                                                                  "DIV_CEIL_SHAPE",
                                                                  "DIV_FLOOR_SHAPE",
                                                                  "ASSERT_EQUAL_SHAPE",
                                                                  "CONV2D_BLOCK_SCALED",
                                                                  "MAX_POOL2D_ADAPTIVE",
                                                                  "AVG_POOL2D_ADAPTIVE",
                                                                  "RESHAPE_BLOCK_SCALED",
                                                                  "ROW_GATHER_BLOCK_SCALED",
                                                                  "ROW_GATHER",
                                                                  "MATMUL_T",
                                                                  "ARGMIN"});
constexpr auto kDraftTypes =
    std::to_array<std::string_view>({"FP6E2M3", "FP6E3M2", "FP4E2M1", "FP8UE8M0", "INT64", "MXINT8"});

[[noreturn]] void damaged() { fail(ErrorKind::kBadInput, "the .tosa file is cut short or damaged"); }
[[noreturn]] void old_layout() { unsupported("a draft layout from before TOSA 1.0"); }

[[noreturn]] void refuse_number(std::string_view what, uint32_t number, uint32_t first_draft,
                                std::span<const std::string_view> draft_names) {
  if (number >= first_draft && number - first_draft < draft_names.size()) {
    unsupported(fmt::format("the {} {} of the TOSA 1.1 draft", what, draft_names[number - first_draft]));
  }
  fail(ErrorKind::kBadInput, "unknown {} number {}", what, number);
}

DType read_dtype(uint32_t number) {
  const std::optional<DType> dtype = dtype_numbered(number);
  if (!dtype) refuse_number("type", number, static_cast<uint32_t>(DType::kFp8E5M2) + 1, kDraftTypes);
  return *dtype;
}

template <class T, class Body>
void for_each(const Vector<T>* list, const Body& body) {
  if (list == nullptr) return;
  for (const auto& element : *list) body(*element);
}

ByteView view(const Vector<uint8_t>* data) {
  return data != nullptr ? ByteView(data->data(), data->size()) : ByteView();
}

std::string_view view(const flatbuffers::String* text) {
  return text != nullptr ? std::string_view(text->c_str(), text->size()) : std::string_view();
}

IntList read_list(const Vector<int32_t>* list) {
  if (list == nullptr) return {};
  if (list->size() > formats::kMaxRank) {
    fail(ErrorKind::kBadInput, "a shape or list has {} values, above the limit of {}", list->size(), formats::kMaxRank);
  }
  return {list->begin(), list->end()};
}

/// Refuses other versions before the rest of the file is looked at, since their tables are laid out differently.
void check_stamp(ByteView file) {
  flatbuffers::Verifier verifier(file.data(), file.size());
  if (!verifier.VerifyBuffer<wire::Stamp>(wire::FileIdentifier())) damaged();
  const wire::Version& version = *flatbuffers::GetRoot<wire::Stamp>(file.data())->version();
  if (version.major_number() < 0) unsupported("TOSA files from before 0.70 (this one has no version)");
  if (version.major_number() != 1 || version.minor_number() < 0 || version.minor_number() > 1) {
    unsupported(fmt::format("TOSA version {}.{}", version.major_number(), version.minor_number()));
  }
}

/// The stamps "1.0.0 draft" and "1.1.0 draft" also cover layouts that number operators and types differently. These
/// show in a tag that is not the operator's number, or in zero points that are not yet operands.
bool has_old_layout(const wire::Operator& op) {
  const auto tag = static_cast<uint32_t>(op.attribute_type());
  const size_t inputs = flatbuffers::VectorLength(op.inputs());
  const auto is = [&](Op other) { return op.op() == static_cast<uint32_t>(other); };
  const bool has_three_inputs_in_old =
      is(Op::kRescale) || is(Op::kConv2d) || is(Op::kConv3d) || is(Op::kDepthwiseConv2d) || is(Op::kTransposeConv2d);
  return (tag != 0 && tag != op.op()) || (has_three_inputs_in_old && inputs == 3) ||
         (is(Op::kAvgPool2d) && inputs == 1) || (inputs == 0 && !is(Op::kConst) && (is(Op::kResize) || op.op() == 76));
}

/// Whether the file is a draft in whose operators an old layout shows.
bool is_old_draft(const wire::File& file, const wire::Block& block) {
  if (!file.version()->is_draft() || file.writer_release() != nullptr) return false;
  bool found = false;
  for_each(block.operators(), [&](const wire::Operator& op) { found = found || has_old_layout(op); });
  return found;
}

const wire::Block& main_block(const wire::File& file) {
  std::vector<const wire::Block*> blocks;
  for_each(file.regions(), [&](const wire::Region& region) {
    for_each(region.blocks(), [&](const wire::Block& block) { blocks.push_back(&block); });
  });
  if (blocks.empty()) fail(ErrorKind::kBadInput, "the .tosa file holds no graph");
  const auto main = std::ranges::find(blocks, "main", [](const wire::Block* block) { return view(block->name()); });
  return main != blocks.end() ? **main : *blocks.front();
}

/// Puts each node after those that it depends on, and otherwise keeps their order.
void sort_nodes(Graph& graph) {
  const std::vector<int> producer = producers(graph);
  std::vector<int> waiting_for(graph.nodes.size());
  std::vector<std::vector<int>> users(graph.nodes.size());
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    for (const ValueId id : graph.nodes[index].inputs) {
      if (producer[id] < 0) continue;
      users[producer[id]].push_back(index);
      ++waiting_for[index];
    }
    if (waiting_for[index] == 0) ready.push(index);
  }
  std::vector<Node> sorted;
  sorted.reserve(graph.nodes.size());
  while (!ready.empty()) {
    const int index = ready.top();
    ready.pop();
    sorted.push_back(std::move(graph.nodes[index]));
    for (const int user : users[index]) {
      if (--waiting_for[user] == 0) ready.push(user);
    }
  }
  if (sorted.size() != graph.nodes.size()) broken(Rule::kDataflow, "the operators form a cycle");
  graph.nodes = std::move(sorted);
}

class Reader {
 public:
  explicit Reader(std::shared_ptr<const Bytes> file) : file_(std::move(file)) {}

  Graph read(const wire::Block& block) {
    for_each(block.tensors(), [&](const wire::Tensor& tensor) { declare_tensor(tensor); });
    for_each(block.shapes(), [&](const wire::ShapeValue& shape) {
      declare(view(shape.name()), {DType::kShape, {shape.length()}}, view(shape.data()));
    });
    graph_.inputs = ids(block.inputs());
    graph_.outputs = ids(block.outputs());
    for_each(block.operators(), [&](const wire::Operator& op) { add_operator(op); });

    // Some writers store a constant's data and no CONST operator for it.
    std::vector<int> producer = producers(graph_);
    for (const ValueId id : graph_.inputs) producer[id] = 0;
    for (ValueId id = 0; id < std::ssize(data_); ++id) {
      if (producer[id] < 0 && !graph_.is_constant(id) && !data_[id].empty()) make_constant(id);
    }
    sort_nodes(graph_);
    return std::move(graph_);
  }

 private:
  void declare(std::string_view name, TensorType type, ByteView data) {
    if (name.empty()) fail(ErrorKind::kBadInput, "a tensor has no name");
    if (!ids_.emplace(name, graph_.values.size()).second) {
      fail(ErrorKind::kBadInput, "two tensors are named '{}'", name);
    }
    graph_.add_value({std::string(name), std::move(type), std::nullopt});
    data_.push_back(data);
  }

  void declare_tensor(const wire::Tensor& tensor) {
    if (tensor.is_variable()) unsupported("variable tensors");
    if (tensor.is_unranked()) unsupported("unranked tensors");
    TensorType type{read_dtype(tensor.type()), read_list(tensor.shape())};
    if (type.dtype == DType::kNone) fail(ErrorKind::kBadInput, "tensor '{}' has no type", view(tensor.name()));
    if (type.dtype == DType::kShape && type.shape.empty()) type.shape = {0};
    ByteView data = view(tensor.data());
    if (tensor.data_offset() > 1) {
      if (tensor.data_offset() > file_->size() || tensor.data_size() > file_->size() - tensor.data_offset()) damaged();
      data = ByteView(*file_).subspan(tensor.data_offset(), tensor.data_size());
    }
    declare(view(tensor.name()), std::move(type), data);
  }

  std::vector<ValueId> ids(const Vector<Offset<flatbuffers::String>>* names) const {
    std::vector<ValueId> result;
    result.reserve(flatbuffers::VectorLength(names));
    for_each(names, [&](const flatbuffers::String& name) {
      const auto found = ids_.find(view(&name));
      if (found == ids_.end()) broken(Rule::kDataflow, "the tensor '{}' is used but not declared", view(&name));
      result.push_back(found->second);
    });
    return result;
  }

  void make_constant(ValueId id) {
    Value& value = graph_.values[id];
    value.constant = with_context([&] { return fmt::format("constant '{}'", value.name); },
                                  [&] { return unpack(value.type, data_[id], file_); });
  }

  void add_operator(const wire::Operator& stored) {
    const auto last = static_cast<uint32_t>(all_operators().size());
    if (stored.op() < 1 || stored.op() > last) refuse_number("operator", stored.op(), last + 1, kDraftOperators);
    const OpInfo& op = info(static_cast<Op>(stored.op()));
    if (op.family == Family::kNotRepresentable) unsupported(fmt::format("the operator {}", op.name));
    const auto tag = static_cast<uint32_t>(stored.attribute_type());
    if (tag != 0 && tag != stored.op()) fail(ErrorKind::kBadInput, "a {} has another operator's attributes", op.name);
    if (const wire::Cast* cast = stored.attribute_as_CAST(); cast != nullptr && cast->draft_input_unsigned()) {
      unsupported("the unsigned CAST of the TOSA 1.1 draft");
    }

    Node node{.op = op.op, .inputs = ids(stored.inputs()), .outputs = ids(stored.outputs())};
    if (op.family == Family::kConstant) {
      if (!node.inputs.empty() || node.outputs.size() != 1) {
        broken(Rule::kOperandCount, "{} must have no input and one output", describe(graph_, node));
      }
      if (graph_.is_constant(node.output())) broken(Rule::kDataflow, "{} is defined twice", describe(graph_, node));
      make_constant(node.output());
      return;
    }
    if (!op.attributes.empty()) {
      if (tag == 0 || stored.attribute() == nullptr) {
        broken(Rule::kAttribute, "{} has no attributes", describe(graph_, node));
      }
      with_context([&] { return describe(graph_, node); },
                   [&] { read_attributes(*static_cast<const flatbuffers::Table*>(stored.attribute()), node); });
    }
    graph_.nodes.push_back(std::move(node));
  }

  void read_attributes(const flatbuffers::Table& table, Node& node) const {
    flatbuffers::voffset_t slot = 0;
    for (const AttributeField& field : info(node.op).attributes) {
      const flatbuffers::voffset_t at = flatbuffers::FieldIndexToOffset(slot++);
      std::visit(
          [&]<class T>(T Attributes::* member) {
            T& value = node.attributes.*member;
            if constexpr (std::is_same_v<T, IntList>) {
              value = read_list(table.GetPointer<const Vector<int32_t>*>(at));
            } else if constexpr (std::is_same_v<T, Scalar>) {
              if (node.inputs.empty()) return;
              const DType dtype = graph_.type(node.inputs[0]).dtype;
              value.value = unpack({dtype, {}}, view(table.GetPointer<const Vector<uint8_t>*>(at)))[0];
            } else if constexpr (std::is_same_v<T, bool>) {
              value = table.GetField<uint8_t>(at, 0) != 0;
            } else if constexpr (std::is_same_v<T, DType>) {
              value = read_dtype(table.GetField<uint32_t>(at, 0));
            } else if constexpr (AttributeEnum<T>) {
              const auto number = table.GetField<uint32_t>(at, 0);
              if (number >= enum_names(T{}).size()) broken(Rule::kAttribute, "unknown {} {}", field.name, number);
              value = static_cast<T>(number);
            } else {
              value = table.GetField<T>(at, 0);
            }
          },
          field.member);
    }
  }

  std::shared_ptr<const Bytes> file_;
  Graph graph_;
  std::unordered_map<std::string_view, ValueId> ids_;
  std::vector<ByteView> data_;  // For each value.
};

}  // namespace

bool is_tosa_file(ByteView file) { return has_identifier(file, wire::FileIdentifier()); }

Graph deserialize(Bytes file) {
  if (file.empty()) fail(ErrorKind::kBadInput, "the file is empty");
  if (!is_tosa_file(file)) fail(ErrorKind::kBadInput, "not a TOSA 1.0 file: it lacks the identifier 'TOSA'");
  check_stamp(file);
  flatbuffers::Verifier verifier(file.data(), file.size());
  if (!wire::VerifyFileBuffer(verifier)) damaged();

  const auto shared = std::make_shared<const Bytes>(std::move(file));
  const wire::File& root = *wire::GetFile(shared->data());
  const wire::Block& block = main_block(root);
  if (is_old_draft(root, block)) old_layout();
  return Reader(shared).read(block);
}

}  // namespace tosafuzz::tosa
