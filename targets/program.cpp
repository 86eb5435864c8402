#include "targets/program.h"

#include <algorithm>

#include "formats/limits.h"
#include "frontends/tflite.h"
#include "generators/data.h"
#include "generators/layers/evaluation.h"
#include "npu_sim/feature_map.h"
#include "npu_sim/isa/payload.h"

namespace tosafuzz::targets {
namespace {

using frontends::TensorId;

bool is_on_npu(const frontends::Layer& layer) {
  return layer.kind == frontends::LayerKind::kCustom && layer.custom_name == formats::tflite::kNpuOperator;
}

std::vector<npu_sim::ArenaTensor> ends_of(const frontends::Network& network, const std::vector<TensorId>& ids) {
  std::vector<npu_sim::ArenaTensor> list;
  for (const TensorId id : ids) {
    const frontends::TensorInfo& tensor = network.tensors[id];
    const int64_t bytes = list.emplace_back(npu_sim::ArenaTensor{tensor.name, tensor.type, tensor.shape}).bytes();
    if (bytes == 0) fail(ErrorKind::kBadInput, "tensor '{}' has no elements", tensor.name);
    check_limit(formats::Limit::kTensor, bytes, ErrorKind::kBadInput,
                fmt::format("tensor '{}' is larger", tensor.name));
  }
  return list;
}

std::vector<npu_sim::ByteRange> places_in(const formats::tflite::Model& model,
                                          std::span<const npu_sim::CompiledModel> parts) {
  std::vector<npu_sim::ByteRange> places(model.tensors.size());
  // With separate regions, the offsets are not the arena's.
  if (std::ranges::any_of(parts, &npu_sim::CompiledModel::separate_io_regions)) return places;
  const auto place = [&](int32_t id) {
    const formats::tflite::Tensor& tensor = model.tensors[id];
    const int64_t offset = npu_sim::arena_offset(model, id);
    const int64_t elements = element_count(tensor.shape);
    if (offset < 0 || !tensor.data.empty() || elements > limit(formats::Limit::kTensor)) return;
    places[id] = {npu_sim::kScratchRegion, offset, offset + elements * tensor.type.size};
  };
  std::ranges::for_each(model.inputs, place);
  for (const formats::tflite::Operator& op : model.operators) std::ranges::for_each(op.outputs, place);
  return places;
}

/// Each NPU operator gets a copy of its constants, and each output of its own, though the file may share them.
void check_copies(const formats::tflite::Model& model) {
  int64_t total = 0;
  const auto add = [&](int32_t id) { total += id >= 0 ? std::ssize(model.tensors[id].data) : 0; };
  std::ranges::for_each(model.outputs, add);
  for (const formats::tflite::Operator& op : model.operators) {
    if (npu_sim::is_npu_operator(op)) std::ranges::for_each(op.inputs, add);
  }
  check_limit(formats::Limit::kMemory, total, formats::kBeyondLimit, "the constants are larger");
}

int64_t extent_of(std::span<const npu_sim::ByteRange> places) {
  int64_t size = 0;
  for (const npu_sim::ByteRange& place : places) size = std::max(size, round_up(place.end, 16));
  return size;
}

/// The tensors of a model while it runs.
class Store {
 public:
  Store(const frontends::Network& network, std::span<const npu_sim::ByteRange> places, npu_sim::Region& arena,
        npu_sim::Evidence& evidence)
      : network_(network),
        places_(places),
        arena_(arena),
        evidence_(evidence),
        apart_(places.size()),
        given_(places.size()) {}

  bool is_in_arena(TensorId id) const { return places_[id].size() > 0; }

  /// `is_there` if an NPU operator has written it in its place.
  void write(TensorId id, ByteView bytes, bool is_there = false) {
    given_[id] = true;
    if (!is_in_arena(id)) return apart_[id].assign(bytes.begin(), bytes.end());
    const ByteView kept = bytes.first(std::min<size_t>(bytes.size(), places_[id].size()));
    if (!is_there) std::ranges::copy(kept, arena_.write(places_[id].begin, std::ssize(kept)).begin());
  }

  /// For the CPU, or for the model's user. Bytes that nothing has written are a hazard of the run.
  ByteView read(TensorId id) {
    const frontends::TensorInfo& tensor = network_.tensors[id];
    if (!given_[id] && !tensor.data) {
      fail({ErrorKind::kLostIo, "compiler"}, "the compiled model reads '{}' before any operator computes it",
           tensor.name);
    }
    if (!is_in_arena(id)) return given_[id] ? apart_[id] : *tensor.data;
    npu_sim::ByteSet unwritten;
    arena_.find_unwritten(places_[id], unwritten);
    if (!unwritten.empty()) {
      evidence_.add({npu_sim::Rule::kUnwrittenOutput,
                     fmt::format("{} belong to '{}', but nothing has written them", describe(unwritten), tensor.name)});
    }
    return arena_.read(places_[id].begin, places_[id].size());
  }

 private:
  const frontends::Network& network_;
  std::span<const npu_sim::ByteRange> places_;
  npu_sim::Region& arena_;
  npu_sim::Evidence& evidence_;
  std::vector<Bytes> apart_;
  std::vector<bool> given_;
};

tosa::TensorType type_for(const npu_sim::ArenaTensor& tensor) {
  using enum tosa::DType;
  for (const tosa::DType dtype : {kBool, kInt8, kInt16, kInt32, kInt64, kFp16, kFp32}) {
    if (info(dtype).storage ==
        formats::NumberType{tensor.type.kind == 'u' ? 'i' : tensor.type.kind, tensor.type.size}) {
      return {dtype, tensor.shape};
    }
  }
  unsupported(fmt::format("an input of {}", name_of(tensor.type)));
}

bool reads_unsigned_data(const npu_sim::CompiledModel& part) {
  const auto commands =
      attempt([&] { return npu_sim::decode_commands(npu_sim::parse_payload(part.payload).commands); });
  return commands && std::ranges::any_of(*commands, [](const npu_sim::Command& command) {
           const npu_sim::Code code{command.code};
           return (code == npu_sim::kIfm.precision || code == npu_sim::kIfm2.precision) &&
                  npu_sim::field::kSigned.get(command.parameter) == 0;
         });
}

Bytes bytes_in(const tosa::Tensor& tensor) { return {tensor.bytes().begin(), tensor.bytes().end()}; }

void add_to(npu_sim::Evidence& all, const npu_sim::Evidence& part) {
  all.hazards.insert(all.hazards.end(), part.hazards.begin(), part.hazards.end());
  for (const npu_sim::Rule rule : part.relied.list()) all.relied.add(rule);
  all.conditions.insert(part.conditions.begin(), part.conditions.end());
  all.is_spoilt = all.is_spoilt || part.is_spoilt;
  for (const auto& [operation, modes] : part.modes) all.modes[operation] |= modes;
}

}  // namespace

Program::Program(ByteView file, frontends::Rounding rounding) : rounding_(rounding) {
  const formats::tflite::Model model =
      formats::tflite::is_tflite(file) ? formats::tflite::parse(file) : formats::tflite::Model();
  check_copies(model);
  has_quantised_input_ =
      std::ranges::any_of(model.inputs, [&](int32_t id) { return !model.tensors[id].quantization.scales.empty(); });
  const bool is_plain = model.operators.size() <= 1 && std::ranges::all_of(model.operators, npu_sim::is_npu_operator);
  if (is_plain || !npu_sim::was_compiled(model)) {
    parts_.push_back(formats::tflite::is_tflite(file) ? npu_sim::read_compiled_tflite(model)
                                                      : npu_sim::read_compiled_model(file));
    inputs = parts_.front().inputs;
    outputs = parts_.front().outputs;
    return;
  }
  network_ = frontends::network_of(model);
  for (size_t i = 0; i < model.operators.size(); ++i) {
    if (!is_on_npu(network_.layers[i])) continue;
    parts_.push_back(npu_sim::read_npu_operator(model, model.operators[i]));
    const std::span<const int32_t> operands = npu_sim::npu_operands(model.operators[i]);
    network_.layers[i].inputs.assign(operands.begin(), operands.end());
  }
  places_ = places_in(model, parts_);
  inputs = ends_of(network_, network_.inputs);
  outputs = ends_of(network_, network_.outputs);
}

tosa::Sign Program::sign_of_input(size_t index) const {
  const bool is_unsigned = inputs[index].type.kind == 'u';
  if (has_quantised_input_) return is_unsigned ? tosa::Sign::kUnsigned : tosa::Sign::kSigned;
  return is_unsigned || std::ranges::any_of(parts_, reads_unsigned_data) ? tosa::Sign::kEither : tosa::Sign::kSigned;
}

Bytes Program::read_input(size_t index, const std::filesystem::path& file) const {
  return bytes_in(read_tensor(file, type_for(inputs[index]), sign_of_input(index)));
}

Bytes Program::take_input(size_t index, formats::Array array) const {
  return bytes_in(tensor_of(std::move(array), type_for(inputs[index]), sign_of_input(index)));
}

Bytes Program::draw_input(size_t index, uint64_t seed) const {
  tosa::TensorType type = type_for(inputs[index]);
  // An imported model holds int64 as int32.
  if (type.dtype == tosa::DType::kInt64) type.dtype = tosa::DType::kInt32;
  return frontends::to_bytes(inputs[index].type, generators::drawn_input(type, index, seed));
}

std::vector<std::string> Program::cpu_operators() const {
  std::vector<std::string> names;
  for (const frontends::Layer& layer : network_.layers) {
    if (!is_on_npu(layer)) names.push_back(name_of(layer));
  }
  return names;
}

void Program::check_size() const {
  npu_sim::Arena::check_size(parts_, extent_of(places_));
  int64_t total = 0;
  for (const auto* ends : {&inputs, &outputs}) {
    for (const npu_sim::ArenaTensor& tensor : *ends) total += tensor.bytes();
  }
  check_limit(formats::Limit::kMemory, total, formats::kBeyondLimit, "the inputs and outputs are larger");
}

Program::Run Program::run(std::span<const ByteView> given, const npu_sim::Options& options,
                          const npu_sim::Npu* npu) const {
  if (network_.layers.empty()) return {run_model(parts_.front(), given, options, npu)};
  Run result;
  if (const Result<void> ended = attempt([&] { run_mixed(given, options, npu, result); }); !ended) {
    result.error = ended.error();
  }
  return result;
}

void Program::run_mixed(std::span<const ByteView> given, const npu_sim::Options& options, const npu_sim::Npu* npu,
                        Run& run) const {
  npu_sim::Arena arena(parts_, extent_of(places_), options.noise_seed);
  Store store(network_, places_, arena.scratch(), run.evidence);
  for (size_t i = 0; i < given.size(); ++i) store.write(network_.inputs[i], given[i]);
  auto part = parts_.begin();
  for (size_t index = 0; index < network_.layers.size(); ++index) {
    const frontends::Layer& layer = network_.layers[index];
    std::vector<Bytes> results;
    if (is_on_npu(layer)) {
      std::vector<ByteView> operands(layer.inputs.size());
      std::ranges::transform(layer.inputs, operands.begin(),
                             [&](TensorId id) { return store.is_in_arena(id) ? ByteView() : store.read(id); });
      npu_sim::Run own = arena.run(*part++, operands, options, npu);
      add_to(run.evidence, own.evidence);
      if (own.error) throw Error(*own.error);
      results = std::move(own.outputs);
    } else {
      const auto operand = [&](TensorId id) {
        // Not before it is read is a result of the NPU sure to be whole: several operators may each write a part.
        const ByteView bytes = store.read(id);
        run.crossings.try_emplace(network_.tensors[id].name, Crossing{{bytes.begin(), bytes.end()}});
        return from_bytes(network_.tensors[id], bytes);
      };
      const auto evaluate = [&] {
        return generators::evaluate_layer(network_, index, operand, rounding_, options.path);
      };
      for (const tosa::Tensor& result :
           with_context("an operator that the compiled model leaves to the CPU", evaluate)) {
        const frontends::TensorInfo& stated = network_.tensors[layer.outputs[results.size()]];
        if (result.size() != element_count(stated.shape)) {
          unsupported("a compiled model whose shapes change at run time");
        }
        results.push_back(frontends::to_bytes(stated.type, result));
      }
    }
    for (size_t i = 0; i < results.size(); ++i) {
      if (!is_on_npu(layer)) run.crossings[network_.tensors[layer.outputs[i]].name] = {results[i], true};
      store.write(layer.outputs[i], results[i], is_on_npu(layer));
    }
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const ByteView bytes = store.read(network_.outputs[i]);
    if (std::ssize(bytes) < outputs[i].bytes()) fail(ErrorKind::kBadInput, "output {} is cut short", i);
    run.outputs.emplace_back(bytes.begin(), bytes.begin() + outputs[i].bytes());
  }
}

}  // namespace tosafuzz::targets
