// An ExecuTorch program as a container: calls of the Ethos-U delegate, with kernels on the CPU around them.

#include <pte_generated.h>

#include <numeric>

#include "formats/flatbuffer.h"
#include "formats/limits.h"
#include "npu_sim/containers/container.h"
#include "npu_sim/containers/delegate.h"
#include "npu_sim/containers/torch_kernels.h"

namespace tosafuzz::npu_sim {
namespace {

[[noreturn]] void damaged_program() { fail(ErrorKind::kBadInput, "the ExecuTorch program is cut short or damaged"); }

template <class T>
const T& entry(const flatbuffers::Vector<flatbuffers::Offset<T>>* list, int64_t index) {
  if (index < 0 || index >= flatbuffers::VectorLength(list)) damaged_program();
  return *list->Get(index);
}

/// The verifier does not check that a vector's elements are aligned.
template <class T>
Shape numbers_in(const flatbuffers::Vector<T>* list) {
  Shape numbers(flatbuffers::VectorLength(list));
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<int64_t>(load<T>(list->Data() + i * sizeof(T)));
  return numbers;
}

ByteView bytes_within(ByteView whole, uint64_t offset, uint64_t size) {
  if (offset > whole.size() || size > whole.size() - offset) damaged_program();
  return whole.subspan(offset, size);
}

NumberType type_of_code(int8_t code) {
  constexpr std::array<NumberType, 8> kTypes{
      {{'u', 1}, {'i', 1}, {'i', 2}, {'i', 4}, {'i', 8}, {'f', 2}, {'f', 4}, {'f', 8}}};
  constexpr int8_t kBoolCode = 11;
  return code >= 0 && code < std::ssize(kTypes) ? kTypes.at(code)
         : code == kBoolCode                    ? frontends::kBool
                                                : formats::tflite::kOtherType;
}

class ProgramReader {
 public:
  explicit ProgramReader(ByteView file)
      : file_(file), program_(verified(file)), method_(chosen_method()), unfolding_(file.size()) {}

  Executable read() && {
    for (const int64_t index : numbers_in(method_.inputs())) add_end(index, /*is_input=*/true);
    for (uint32_t c = 0; c < flatbuffers::VectorLength(method_.chains()); ++c) {
      const auto* instructions = entry(method_.chains(), c).instructions();
      for (uint32_t i = 0; i < flatbuffers::VectorLength(instructions); ++i) add_instruction(entry(instructions, i));
    }
    for (const int64_t index : numbers_in(method_.outputs())) add_end(index, /*is_input=*/false);
    add_host_steps();
    const auto describe = [&](const std::vector<frontends::TensorId>& ids, std::vector<ArenaTensor>& ends) {
      for (const frontends::TensorId id : ids) {
        const frontends::TensorInfo& tensor = host_.tensors[id];
        ends.push_back(
            {.name = tensor.name, .type = tensor.type, .shape = tensor.shape, .quantization = tensor.quantization});
      }
    };
    describe(host_.inputs, executable_.inputs);
    describe(host_.outputs, executable_.outputs);
    executable_.places.resize(host_.tensors.size());
    executable_.has_names = false;
    executable_.has_signs = true;
    return std::move(executable_);
  }

 private:
  static const pte::Program& verified(ByteView file) {
    flatbuffers::Verifier verifier = formats::verifier_of(file);
    if (!has_identifier(file, pte::ProgramIdentifier()) || !pte::VerifyProgramBuffer(verifier)) damaged_program();
    return *pte::GetProgram(file.data());
  }

  const pte::Method& chosen_method() const {
    const uint32_t count = flatbuffers::VectorLength(program_.methods());
    for (uint32_t i = 0; i < count; ++i) {
      const pte::Method& method = entry(program_.methods(), i);
      if (count == 1 || flatbuffers::GetStringView(method.name()) == "forward") return method;
    }
    unsupported("an ExecuTorch program without a method called 'forward'");
  }

  /// The extended header follows the identifier: "eh00", its length, the program's size and the segments' base.
  ByteView segment(uint32_t index) const {
    const ByteView header = bytes_within(file_, 8, 24);
    if (!as_text(header).starts_with("eh")) damaged_program();
    const auto base = load<uint64_t>(&header[16]);
    const pte::Segment& own = entry(program_.segments(), index);
    return bytes_within(bytes_within(file_, base, file_.size() - base), own.offset(), own.size());
  }

  ByteView constant_bytes(uint32_t index, int64_t size) const {
    const auto* offsets = program_.constants() != nullptr ? program_.constants()->offsets() : nullptr;
    if (flatbuffers::VectorLength(offsets) == 0) {
      return bytes_within(formats::view(entry(program_.constant_buffers(), index).data()), 0, size);
    }
    if (index >= offsets->size()) damaged_program();
    return bytes_within(segment(program_.constants()->segment()), load<uint64_t>(offsets->Data() + size_t{8} * index),
                        size);
  }

  /// A tensor of the same type and PyTorch shape as `like`, in another order of memory.
  TorchTensor add_reordered(const TorchTensor& like, Shape order) {
    frontends::TensorInfo made = host_.tensors[like.id];
    for (size_t k = 0; k < order.size(); ++k) {
      made.shape[k] = host_.tensors[like.id].shape[std::ranges::find(like.order, order[k]) - like.order.begin()];
    }
    made.name = fmt::format("helper{}", host_.tensors.size());
    made.data = nullptr;
    host_.tensors.push_back(std::move(made));
    return {static_cast<frontends::TensorId>(host_.tensors.size() - 1), std::move(order)};
  }

  static Shape row_major_order(size_t rank) {
    Shape order(rank);
    std::iota(order.begin(), order.end(), 0);
    return order;
  }

  TorchTensor tensor_at(int64_t index) {
    unfolding_.add(64);
    if (const auto known = tensors_.find(index); known != tensors_.end()) return known->second;
    const pte::Tensor* stored = entry(method_.values(), index).content_as_Tensor();
    if (stored == nullptr) unsupported("an ExecuTorch program that passes other values than tensors");
    if (stored->buffer() > 0 && stored->allocation() != nullptr) {
      unsupported("an ExecuTorch program with a buffer that changes");
    }
    const Shape sizes = numbers_in(stored->sizes());
    Shape order = numbers_in(stored->order());
    if (sizes.size() > formats::kMaxRank || !std::ranges::is_permutation(order, row_major_order(sizes.size()))) {
      damaged_program();
    }
    frontends::TensorInfo tensor{fmt::format("value{}", index), type_of_code(stored->type())};
    for (const int64_t axis : order) tensor.shape.push_back(sizes[axis]);
    const int64_t size = element_count(sizes) * tensor.type.size;
    check_limit(formats::Limit::kTensor, size, ErrorKind::kBadInput, tensor.name + " is larger");
    if (stored->buffer() > 0) {
      const ByteView data = constant_bytes(stored->buffer(), size);
      unfolding_.add(size);
      tensor.data = std::make_shared<Bytes>(data.begin(), data.end());
    }
    host_.tensors.push_back(std::move(tensor));
    return tensors_[index] = {static_cast<frontends::TensorId>(host_.tensors.size() - 1), std::move(order)};
  }

  /// The user's arrays have PyTorch's shape, whatever the order of memory.
  void add_end(int64_t index, bool is_input) {
    const TorchTensor inner = tensor_at(index);
    TorchTensor outer = inner;
    if (!std::ranges::is_sorted(inner.order)) {
      outer = add_reordered(inner, row_major_order(inner.order.size()));
      add_reordering(host_, is_input ? outer : inner, is_input ? inner : outer);
    }
    std::vector<frontends::TensorId>& ends = is_input ? host_.inputs : host_.outputs;
    frontends::TensorInfo& tensor = host_.tensors[outer.id];
    if (element_count(tensor.shape) == 0) fail(ErrorKind::kBadInput, "tensor '{}' has no elements", tensor.name);
    if (!tensor.name.starts_with("input")) {
      tensor.name = fmt::format("{}{}", is_input ? "input" : "output", ends.size());
    }
    ends.push_back(outer.id);
  }

  TorchArgument argument_at(int64_t index) {
    const pte::Value& value = entry(method_.values(), index);
    unfolding_.add(64);
    if (value.content_as_Tensor() != nullptr) return tensor_at(index);
    if (const auto* number = value.content_as_Integer()) return static_cast<double>(number->value());
    if (const auto* number = value.content_as_Real()) return number->value();
    if (const auto* flag = value.content_as_Flag()) return flag->value() ? 1.0 : 0.0;
    if (const auto* text = value.content_as_Text()) {
      return std::string(flatbuffers::GetStringView(text->value()).substr(0, 64));
    }
    if (const auto* list = value.content_as_Integers()) {
      Shape numbers = numbers_in(list->items());
      unfolding_.add(8 * numbers.size());
      for (int64_t& item : numbers) {
        const pte::Integer* number = entry(method_.values(), item).content_as_Integer();
        if (number == nullptr) damaged_program();
        item = number->value();
      }
      return numbers;
    }
    if (const auto* list = value.content_as_Tensors()) {
      std::vector<TorchTensor> tensors;
      for (const int64_t item : numbers_in(list->items())) tensors.push_back(tensor_at(item));
      return tensors;
    }
    return {};
  }

  void add_instruction(const pte::Instruction& instruction) {
    check_limit(formats::Limit::kOperators, ++instructions_, ErrorKind::kBadInput, "the program has more");
    if (const pte::DelegateCall* call = instruction.action_as_DelegateCall()) return add_delegate(*call);
    if (instruction.action_as_Free() != nullptr) return;
    const pte::KernelCall* call = instruction.action_as_KernelCall();
    if (call == nullptr) unsupported("an ExecuTorch program with branches or loops");
    std::vector<TorchArgument> arguments;
    for (const int64_t index : numbers_in(call->arguments())) arguments.push_back(argument_at(index));
    const std::string_view name = flatbuffers::GetStringView(entry(method_.operators(), call->index()).name());
    add_torch_kernel(host_, std::string(name.substr(0, 200)), arguments);
  }

  ByteView named_data(std::string_view key) const {
    for (uint32_t i = 0; i < flatbuffers::VectorLength(program_.named_data()); ++i) {
      const pte::NamedData& each = entry(program_.named_data(), i);
      if (flatbuffers::GetStringView(each.key()) == key) return segment(each.segment());
    }
    unsupported("an ExecuTorch program whose delegate's data lies in another file");
  }

  void add_delegate(const pte::DelegateCall& call) {
    const pte::Delegate& delegate = entry(method_.delegates(), call.index());
    const std::string_view backend = flatbuffers::GetStringView(delegate.backend());
    // The second name is that of ExecuTorch 0.5 and earlier.
    if (backend != "EthosUBackend" && backend != "ArmBackend") unsupported(fmt::format("the delegate {:.60}", backend));
    if (delegate.data() == nullptr) damaged_program();
    const uint32_t index = delegate.data()->index();
    const ByteView data = delegate.data()->is_segment()
                              ? segment(index)
                              : formats::view(entry(program_.delegate_buffers(), index).data());
    CompiledModel model = read_delegate(data, [&](std::string_view key) { return named_data(key); });
    unfolding_.add(data.size() + model.payload.size() + model.constants.size());
    const Shape arguments = numbers_in(call.arguments());
    if (arguments.size() != model.inputs.size() + model.outputs.size()) {
      fail(ErrorKind::kBadInput, "a delegate with {} inputs and {} outputs is called with {} tensors",
           model.inputs.size(), model.outputs.size(), arguments.size());
    }
    NpuStep step{executable_.npu_models.size()};
    std::vector<std::pair<TorchTensor, TorchTensor>> results;
    for (size_t k = 0; k < arguments.size(); ++k) {
      const bool is_input = k < model.inputs.size();
      const TorchTensor given = tensor_at(arguments[k]);
      const TorchTensor bound = bind(given, is_input ? model.inputs[k] : model.outputs[k - model.inputs.size()]);
      (is_input ? step.inputs : step.outputs).push_back(bound.id);
      if (bound.id != given.id && is_input) add_reordering(host_, given, bound);
      if (bound.id != given.id && !is_input) results.emplace_back(bound, given);
    }
    add_host_steps();
    executable_.steps.emplace_back(std::move(step));
    executable_.npu_models.push_back(std::move(model));
    for (const auto& [bound, given] : results) add_reordering(host_, bound, given);
  }

  /// The tensor whose bytes the delegate copies. Before ExecuTorch 1.0, its runtime turned NCHW into NHWC if the
  /// shapes suggested it.
  TorchTensor bind(const TorchTensor& given, ArenaTensor& own) {
    const frontends::TensorInfo tensor = host_.tensors[given.id];
    if (tensor.type.size != own.type.size || element_count(tensor.shape) != element_count(own.shape)) {
      unsupported("an ExecuTorch delegate whose tensors have other sizes than the program's");
    }
    const Shape& n = tensor.shape;
    const bool is_turned =
        n.size() == 4 && std::ranges::is_sorted(given.order) && own.shape == Shape{n[0], n[2], n[3], n[1]};
    own.type = tensor.type;
    return is_turned ? add_reordered(given, {0, 2, 3, 1}) : given;
  }

  void add_host_steps() {
    while (stepped_ < host_.layers.size()) executable_.steps.emplace_back(HostStep{stepped_++});
  }

  ByteView file_;
  const pte::Program& program_;
  const pte::Method& method_;
  formats::Unfolding unfolding_;
  Executable executable_;
  frontends::Network& host_ = executable_.host;
  std::map<int64_t, TorchTensor> tensors_;  // By the index of their value.
  size_t stepped_ = 0;                      // The layers that have a step.
  int64_t instructions_ = 0;
};

}  // namespace

const Container kPteContainer{".pte", [](ByteView file) { return has_identifier(file, pte::ProgramIdentifier()); },
                              [](ByteView file) { return ProgramReader(file).read(); }};

}  // namespace tosafuzz::npu_sim
