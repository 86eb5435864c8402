#include "npu_sim/containers/tflite.h"

#include <algorithm>
#include <array>
#include <optional>

#include "formats/error.h"
#include "formats/limits.h"
#include "formats/tflite.h"
#include "frontends/tflite.h"
#include "npu_sim/isa/codes.h"
#include "npu_sim/isa/commands.h"
#include "npu_sim/isa/payload.h"

namespace tosafuzz::npu_sim {
namespace {

namespace tflite = formats::tflite;

/// The operator's inputs begin with the payload and the three regions.
constexpr int kLeadingInputs = 4;
/// Three int32 (version, subgraphs, count), then each tensor's offset in the arena, or -1.
constexpr const char* kOffsetsName = "OfflineMemoryAllocation";
constexpr size_t kOffsetsHeaderWords = 3;
constexpr int64_t kBaseAlignment = 16;

int64_t size_in_bytes(const tflite::Tensor& tensor) {
  const int64_t size = element_count(tensor.shape) * tensor.type.size;
  if (size > limit(formats::Limit::kTensor)) {
    fail_at_limit(formats::Limit::kTensor, ErrorKind::kBadInput, fmt::format("tensor '{}' is larger", tensor.name));
  }
  return size;
}

/// Nothing if the model's list of offsets is missing, or too short.
std::optional<int64_t> stored_offset(const tflite::Model& model, int32_t index) {
  const auto offsets = model.metadata.find(kOffsetsName);
  const size_t at = 4 * (kOffsetsHeaderWords + index);
  if (offsets == model.metadata.end() || at + 4 > offsets->second.size()) return std::nullopt;
  return load<int32_t>(&offsets->second[at]);
}

/// Where Vela has put a tensor in the arena, or -1.
int64_t arena_offset(const tflite::Model& model, int32_t index) { return stored_offset(model, index).value_or(-1); }

bool is_npu_operator(const tflite::Operator& op) {
  return op.code == tflite::kCustomOperator && op.custom_name == tflite::kNpuOperator;
}

ArenaTensor in_arena(const tflite::Model& model, int32_t index) {
  const tflite::Tensor& tensor = model.tensors[index];
  if (size_in_bytes(tensor) == 0) fail(ErrorKind::kBadInput, "tensor '{}' has no elements", tensor.name);
  const std::optional<int64_t> offset = stored_offset(model, index);
  if (!offset) fail(ErrorKind::kBadInput, "the model's {} does not place tensor {}", kOffsetsName, index);
  const std::vector<int64_t>& zero_points = tensor.quantization.zero_points;
  return {tensor.name, tensor.type, tensor.shape, *offset, zero_points.empty() ? 0 : zero_points[0]};
}

ArenaTensor output_tensor(const tflite::Model& model, int32_t index) {
  ArenaTensor output = in_arena(model, index);
  const ByteView data = model.tensors[index].data;
  if (std::ssize(data) >= output.bytes()) output.constant.assign(data.begin(), data.begin() + output.bytes());
  return output;
}

/// The payload and the three regions.
CompiledModel read_leading_inputs(const tflite::Model& model, const tflite::Operator& op) {
  const std::vector<int32_t>& operands = op.inputs;
  if (operands.size() < kLeadingInputs || std::ranges::count(operands, -1) > 0 ||
      model.tensors[operands.front()].data.empty()) {
    fail(ErrorKind::kBadInput, "the '{}' operator lacks its payload or a region", tflite::kNpuOperator);
  }
  const auto leading = [&](int index) -> const tflite::Tensor& { return model.tensors[operands[index]]; };
  return {.payload = {leading(0).data.begin(), leading(0).data.end()},
          .constants = {leading(1).data.begin(), leading(1).data.end()},
          .scratch_size = size_in_bytes(leading(2)),
          .fast_scratch_size = size_in_bytes(leading(3))};
}

/// The tensors whose addresses TensorFlow Lite Micro's kernel hands to the driver, by region.
std::vector<int32_t> region_tensors(const tflite::Operator& op) {
  std::vector<int32_t> tensors(op.inputs.begin() + 1, op.inputs.end());
  tensors.insert(tensors.end(), op.outputs.begin(), op.outputs.end());
  tensors.resize(std::min<size_t>(tensors.size(), kRegionCount));
  return tensors;
}

/// Follows TensorFlow Lite Micro's allocator and its ethos-u kernel, and the driver's check of the base addresses.
std::string refusal_of(const tflite::Model& model, const tflite::Operator& op) {
  if (op.custom_number() != 1) {
    return "TensorFlow Lite Micro refuses the operator: its custom options do not hold the number 1";
  }
  const int64_t tensors = std::ssize(model.tensors) + model.other_tensors;
  if (const auto plan = model.metadata.find(kOffsetsName); plan != model.metadata.end() && plan->second.size() >= 12) {
    if (const auto stated = load<uint32_t>(&plan->second[8]); stated != tensors) {
      return fmt::format("TensorFlow Lite Micro refuses the model: {} has {} offsets for {} tensors", kOffsetsName,
                         stated, tensors);
    }
  }
  for (const int32_t index : region_tensors(op)) {
    const int64_t offset = arena_offset(model, index);
    if (offset < 0 || offset % kBaseAlignment == 0 || !model.tensors[index].data.empty()) continue;
    return fmt::format("the driver refuses the base address of '{}': its offset {} is no multiple of {}",
                       model.tensors[index].name, offset, kBaseAlignment);
  }
  return {};
}

/// The end of the last tensor that the model's plan places.
int64_t planned_size(const tflite::Model& model) {
  int64_t end = 0;
  for (int32_t index = 0; index < std::ssize(model.tensors); ++index) {
    if (const int64_t offset = arena_offset(model, index); offset >= 0) {
      end = std::max(end, offset + size_in_bytes(model.tensors[index]));
    }
  }
  return round_up(end, kBaseAlignment);
}

/// Each region starts at its tensor. A fast scratch with a tensor of its own is the driver's fast memory, and so no
/// part of the arena.
std::map<int, int64_t> arena_bases_of(const tflite::Model& model, const tflite::Operator& op) {
  const std::vector<int32_t> tensors = region_tensors(op);
  const int64_t scratch = arena_offset(model, tensors[kScratchRegion]);
  // The runtime puts a tensor that the plan leaves out where no other lies.
  std::map<int, int64_t> bases{{kScratchRegion, scratch >= 0 ? scratch : planned_size(model)}};
  if (tensors[kFastScratchRegion] == tensors[kScratchRegion]) bases[kFastScratchRegion] = bases[kScratchRegion];
  for (int region = kFastScratchRegion + 1; region < std::ssize(tensors); ++region) {
    if (const int64_t offset = arena_offset(model, tensors[region]); offset >= 0) bases[region] = offset;
  }
  return bases;
}

bool names_region(ByteView payload, int region) {
  const auto names_it = [&](const Command& command) {
    return name_of(Code{command.code}, Product::kU85).ends_with("_REGION") &&
           field::kDmaInternal.get(command.parameter) == 0 &&
           std::cmp_equal(field::kRegionIndex.get(command.parameter), region);
  };
  return attempt([&] { return std::ranges::any_of(decode_commands(parse_payload(payload).commands), names_it); })
      .value_or(false);
}

/// `op` is null if nothing is left to compute.
CompiledModel with_ends(const tflite::Model& model, const tflite::Operator* op, std::span<const int32_t> inputs,
                        std::span<const int32_t> outputs) {
  CompiledModel compiled;
  std::vector<int32_t> bound;
  if (op != nullptr) {
    compiled = read_leading_inputs(model, *op);
    // A payload that cannot be read is the stream's fault, which running it reports.
    const Result<Payload> payload = attempt([&] { return parse_payload(compiled.payload); });
    compiled.separate_io_regions = payload && payload->separate_io_regions;
  }
  if (op != nullptr && !compiled.separate_io_regions) {
    compiled.refusal = refusal_of(model, *op);
    compiled.arena_bases = arena_bases_of(model, *op);
    bound = region_tensors(*op);
  }
  const auto placed = [&](ArenaTensor tensor, int32_t index) {
    if (compiled.separate_io_regions && std::ranges::count(op->inputs, index) > 0) tensor.region = kInputRegion;
    if (compiled.separate_io_regions && std::ranges::count(op->outputs, index) > 0) tensor.region = kOutputRegion;
    // The stream can reach a tensor that the plan leaves out only through that tensor's own region.
    const auto own = std::ranges::find(bound, index);
    if (tensor.offset < 0 && own != bound.end() && own - bound.begin() > kFastScratchRegion &&
        model.tensors[index].data.empty() && names_region(compiled.payload, static_cast<int>(own - bound.begin()))) {
      tensor.region = static_cast<int>(own - bound.begin());
      tensor.offset = 0;
    }
    return tensor;
  };
  for (const int32_t index : inputs) compiled.inputs.push_back(placed(in_arena(model, index), index));
  for (const int32_t index : outputs) compiled.outputs.push_back(placed(output_tensor(model, index), index));
  for (int32_t index = 0; index < std::ssize(model.tensors); ++index) {
    if (model.tensors[index].is_variable) compiled.variables.push_back(placed(in_arena(model, index), index));
  }
  return compiled;
}

/// Each NPU operator gets a copy of its constants, and each output of its own, though the file may share them.
void check_copies(const tflite::Model& model) {
  int64_t total = 0;
  const auto add = [&](int32_t id) { total += id >= 0 ? std::ssize(model.tensors[id].data) : 0; };
  std::ranges::for_each(model.outputs, add);
  for (const tflite::Operator& op : model.operators) {
    if (is_npu_operator(op)) std::ranges::for_each(op.inputs, add);
  }
  check_limit(formats::Limit::kMemory, total, formats::kBeyondLimit, "the constants are larger");
}

std::vector<ArenaPlace> places_in(const tflite::Model& model, std::span<const CompiledModel> npu_models) {
  std::vector<ArenaPlace> places(model.tensors.size());
  // With separate regions, the offsets are not the arena's.
  if (std::ranges::any_of(npu_models, &CompiledModel::separate_io_regions)) return places;
  const auto place = [&](int32_t id) {
    const tflite::Tensor& tensor = model.tensors[id];
    const int64_t offset = arena_offset(model, id);
    const int64_t elements = element_count(tensor.shape);
    if (offset < 0 || !tensor.data.empty() || elements > limit(formats::Limit::kTensor)) return;
    places[id] = {offset, elements * tensor.type.size};
  };
  std::ranges::for_each(model.inputs, place);
  for (const tflite::Operator& op : model.operators) std::ranges::for_each(op.outputs, place);
  return places;
}

std::vector<ArenaTensor> ends_of(const tflite::Model& model, std::span<const int32_t> ids) {
  std::vector<ArenaTensor> ends;
  for (const int32_t id : ids) {
    const tflite::Tensor& tensor = model.tensors[id];
    if (size_in_bytes(tensor) == 0) fail(ErrorKind::kBadInput, "tensor '{}' has no elements", tensor.name);
    ends.push_back({tensor.name, tensor.type, tensor.shape});
  }
  return ends;
}

/// Reads a model that has operators on the CPU, or several on the NPU.
Executable read_steps(const tflite::Model& model) {
  Executable executable{frontends::network_of(model)};
  std::vector<frontends::Layer> layers = std::exchange(executable.host.layers, {});
  for (size_t i = 0; i < layers.size(); ++i) {
    const tflite::Operator& op = model.operators[i];
    if (!is_npu_operator(op)) {
      executable.steps.emplace_back(HostStep{executable.host.layers.size()});
      executable.host.layers.push_back(std::move(layers[i]));
      continue;
    }
    const auto operands = std::span(op.inputs).subspan(std::min<size_t>(kLeadingInputs, op.inputs.size()));
    executable.steps.emplace_back(
        NpuStep{executable.npu_models.size(), {operands.begin(), operands.end()}, op.outputs});
    executable.npu_models.push_back(with_ends(model, &op, operands, op.outputs));
  }
  executable.places = places_in(model, executable.npu_models);
  executable.inputs = ends_of(model, model.inputs);
  executable.outputs = ends_of(model, model.outputs);
  return executable;
}

Executable read_tflite_container(ByteView file) {
  const tflite::Model model = tflite::parse(file);
  check_copies(model);
  const std::vector<tflite::Operator>& operators = model.operators;
  if (!operators.empty() && !was_compiled(model)) {
    fail(ErrorKind::kBadInput, "the model has no '{}' operator: it was not compiled for an Ethos-U",
         tflite::kNpuOperator);
  }
  const bool is_one_stream = operators.size() <= 1 && std::ranges::all_of(operators, is_npu_operator);
  Executable executable =
      is_one_stream
          ? executable_of(with_ends(model, operators.empty() ? nullptr : operators.data(), model.inputs, model.outputs))
          : read_steps(model);
  executable.has_signs =
      std::ranges::any_of(model.inputs, [&](int32_t id) { return !model.tensors[id].quantization.scales.empty(); });
  return executable;
}

}  // namespace

const Container kTfliteContainer{".tflite", tflite::is_tflite, read_tflite_container};

bool was_compiled(const tflite::Model& model) {
  return model.metadata.contains(kOffsetsName) || std::ranges::any_of(model.operators, is_npu_operator);
}

Bytes write_compiled_tflite(const CompiledModel& compiled) {
  // Vela's options for the operator: the number 1 as a FlexBuffer.
  static constexpr std::array<uint8_t, 3> kOptions{1, 4, 1};
  tflite::Model model{.description = "tosafuzz"};
  tflite::Operator op{
      .code = tflite::kCustomOperator, .custom_name = std::string(tflite::kNpuOperator), .custom_options = kOptions};

  Bytes offsets;
  const size_t tensors = kLeadingInputs + compiled.inputs.size() + compiled.outputs.size();
  for (const size_t word : {size_t{0}, size_t{1}, tensors}) append_le(offsets, word, 4);
  const auto add = [&](tflite::Tensor tensor, int64_t offset) {
    model.tensors.push_back(std::move(tensor));
    append_le(offsets, offset, 4);
    return static_cast<int32_t>(model.tensors.size() - 1);
  };

  constexpr formats::NumberType kByte{'u', 1};
  op.inputs = {add({"ethos_u_command_stream", kByte, {std::ssize(compiled.payload)}, compiled.payload}, -1),
               add({"read_only", kByte, {std::ssize(compiled.constants)}, compiled.constants}, -1),
               add({"scratch", kByte, {compiled.scratch_size}}, 0),
               add({"scratch_fast", kByte, {compiled.fast_scratch_size}}, 0)};
  for (const ArenaTensor& input : compiled.inputs) {
    model.inputs.push_back(add({input.name, input.type, input.shape}, input.offset));
    op.inputs.push_back(model.inputs.back());
  }
  for (const ArenaTensor& output : compiled.outputs) {
    model.outputs.push_back(add({output.name, output.type, output.shape}, output.offset));
  }
  op.outputs = model.outputs;
  model.operators.push_back(std::move(op));
  model.metadata[kOffsetsName] = offsets;
  return tflite::write(model);
}

}  // namespace tosafuzz::npu_sim
