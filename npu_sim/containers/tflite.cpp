#include "npu_sim/containers/tflite.h"

#include <algorithm>
#include <array>
#include <optional>

#include "formats/error.h"
#include "formats/flexbuffer.h"
#include "formats/limits.h"
#include "formats/tflite.h"
#include "frontends/lowering.h"
#include "frontends/tflite.h"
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

int64_t size_in_bytes(const auto& tensor) {
  const int64_t size = element_count(tensor.shape) * tensor.type.size;
  if (size > limit(formats::Limit::kTensor)) {
    fail_at_limit(formats::Limit::kTensor, ErrorKind::kBadInput, fmt::format("tensor '{}' is larger", tensor.name));
  }
  return size;
}

/// A subgraph with its share of the arena's plan, which lists the tensors of one subgraph after those of another.
struct PlannedGraph : tflite::Subgraph {
  /// Nothing if the model has none.
  std::optional<ByteView> plan;
  int64_t first_tensor = 0;
  int64_t all_tensors = 0;
};

std::vector<PlannedGraph> planned_graphs(const tflite::Model& model) {
  const auto plan = model.metadata.find(kOffsetsName);
  std::vector<PlannedGraph> graphs;
  int64_t tensors = 0;
  for (const tflite::Subgraph& graph : model.subgraphs) {
    graphs.push_back({graph, plan != model.metadata.end() ? std::optional(plan->second) : std::nullopt, tensors});
    tensors += std::ssize(graph.tensors);
  }
  for (PlannedGraph& graph : graphs) graph.all_tensors = tensors;
  return graphs;
}

/// Nothing if the model's list of offsets is missing, or too short.
std::optional<int64_t> stored_offset(const PlannedGraph& model, int32_t index) {
  const size_t at = 4 * (kOffsetsHeaderWords + model.first_tensor + index);
  if (!model.plan || at + 4 > model.plan->size()) return std::nullopt;
  return load<int32_t>(&(*model.plan)[at]);
}

/// Where Vela has put a tensor in the arena, or -1.
int64_t arena_offset(const PlannedGraph& model, int32_t index) { return stored_offset(model, index).value_or(-1); }

bool is_npu_operator(const tflite::Operator& op) {
  return op.code == tflite::kCustomOperator && op.custom_name == tflite::kNpuOperator;
}

ArenaTensor in_arena(const PlannedGraph& model, int32_t index) {
  const tflite::Tensor& tensor = model.tensors[index];
  if (size_in_bytes(tensor) == 0) fail(ErrorKind::kBadInput, "tensor '{}' has no elements", tensor.name);
  const std::optional<int64_t> offset = stored_offset(model, index);
  if (!offset) fail(ErrorKind::kBadInput, "the model's {} does not place tensor {}", kOffsetsName, index);
  const std::vector<int64_t>& zero_points = tensor.quantization.zero_points;
  return {tensor.name,    tensor.type, tensor.shape,       *offset, zero_points.empty() ? 0 : zero_points[0],
          kScratchRegion, {},          tensor.quantization};
}

ArenaTensor output_tensor(const PlannedGraph& model, int32_t index) {
  ArenaTensor output = in_arena(model, index);
  const ByteView data = model.tensors[index].data;
  if (std::ssize(data) >= output.bytes()) output.constant.assign(data.begin(), data.begin() + output.bytes());
  return output;
}

/// The payload and the three regions.
CompiledModel read_leading_inputs(const PlannedGraph& model, const tflite::Operator& op) {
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
std::string refusal_of(const PlannedGraph& model, const tflite::Operator& op) {
  if (formats::flexbuffer_integer(op.custom_options) != 1) {
    return "TensorFlow Lite Micro refuses the operator: its custom options do not hold the number 1";
  }
  if (model.plan && model.plan->size() >= 12) {
    if (const auto stated = load<uint32_t>(&(*model.plan)[8]); stated != model.all_tensors) {
      return fmt::format("TensorFlow Lite Micro refuses the model: {} has {} offsets for {} tensors", kOffsetsName,
                         stated, model.all_tensors);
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
int64_t planned_size(const PlannedGraph& model) {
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
std::map<int, int64_t> arena_bases_of(const PlannedGraph& model, const tflite::Operator& op) {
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

/// `op` is null if nothing is left to compute.
CompiledModel with_ends(const PlannedGraph& model, const tflite::Operator* op, std::span<const int32_t> inputs,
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

std::vector<ArenaTensor> ends_of(const frontends::Network& network, std::span<const int32_t> ids) {
  std::vector<ArenaTensor> ends;
  for (const int32_t id : ids) {
    const frontends::TensorInfo& tensor = network.tensors[id];
    if (size_in_bytes(tensor) == 0) fail(ErrorKind::kBadInput, "tensor '{}' has no elements", tensor.name);
    ends.push_back(
        {.name = tensor.name, .type = tensor.type, .shape = tensor.shape, .quantization = tensor.quantization});
  }
  return ends;
}

/// Reads a model that has operators on the CPU, or several on the NPU.
class StepReader {
 public:
  explicit StepReader(const tflite::Model& model) : model_(model), graphs_(planned_graphs(model)) {}

  Executable read() && {
    const PlannedGraph& main = graphs_.front();
    count_copies(main, main.outputs);
    const std::vector<tflite::Operator>& operators = main.operators;
    if (operators.size() <= 1 && std::ranges::all_of(operators, is_npu_operator)) {
      if (!operators.empty()) count_copies(main, operators[0].inputs);
      return executable_of(with_ends(main, operators.empty() ? nullptr : operators.data(), main.inputs, main.outputs));
    }
    static_cast<Body&>(executable_) = read_body(main, frontends::network_of(model_));
    executable_.inputs = ends_of(executable_.host, main.inputs);
    executable_.outputs = ends_of(executable_.host, main.outputs);
    // With separate regions, the offsets are not the arena's.
    if (std::ranges::any_of(executable_.npu_models, &CompiledModel::separate_io_regions)) {
      std::ranges::fill(executable_.places, ArenaPlace());
      for (Body& body : executable_.bodies) std::ranges::fill(body.places, ArenaPlace());
    }
    return std::move(executable_);
  }

 private:
  /// Each NPU operator gets a copy of its constants, and each output of its own, though the file may share them.
  void count_copies(const tflite::Subgraph& graph, std::span<const int32_t> ids) {
    for (const int32_t id : ids) copied_ += id >= 0 ? std::ssize(graph.tensors[id].data) : 0;
    check_limit(formats::Limit::kMemory, copied_, formats::kBeyondLimit, "the constants are larger");
  }

  Body read_body(const PlannedGraph& graph, frontends::Network network) {
    Body body{std::move(network), places_in(graph)};
    std::vector<frontends::Layer> layers = std::exchange(body.host.layers, {});
    for (size_t i = 0; i < layers.size(); ++i) {
      const tflite::Operator& op = graph.operators[i];
      if (is_npu_operator(op)) {
        count_copies(graph, op.inputs);
        const auto operands = std::span(op.inputs).subspan(std::min<size_t>(kLeadingInputs, op.inputs.size()));
        body.steps.emplace_back(NpuStep{executable_.npu_models.size(), {operands.begin(), operands.end()}, op.outputs});
        executable_.npu_models.push_back(with_ends(graph, &op, operands, op.outputs));
        continue;
      }
      CallStep call{body.host.layers.size()};
      for (const int32_t index : frontends::subgraphs_of(op)) {
        Body inner = read_body(graphs_[index], *layers[i].subgraphs[call.bodies.size()]);
        call.bodies.push_back(executable_.bodies.size());
        executable_.bodies.push_back(std::move(inner));
      }
      body.host.layers.push_back(std::move(layers[i]));
      if (op.code == tflite::kCustomOperator) size_results(body, call.layer);
      if (call.bodies.empty()) {
        body.steps.emplace_back(HostStep{call.layer});
      } else {
        body.steps.emplace_back(std::move(call));
      }
    }
    return body;
  }

  /// Converters state no shapes for a custom operator's results. Those that grow get memory outside the plan.
  static void size_results(Body& body, size_t layer) {
    if (!attempt([&] { infer_shapes(body.host, layer); })) return;
    for (const frontends::TensorId id : body.host.layers[layer].outputs) {
      if (body.places[id].size != size_in_bytes(body.host.tensors[id])) body.places[id] = {};
    }
  }

  std::vector<ArenaPlace> places_in(const PlannedGraph& graph) const {
    std::vector<ArenaPlace> places(graph.tensors.size());
    const auto place = [&](int32_t id) {
      const tflite::Tensor& tensor = graph.tensors[id];
      const int64_t offset = arena_offset(graph, id);
      const int64_t elements = element_count(tensor.shape);
      if (offset < 0 || !tensor.data.empty() || elements > limit(formats::Limit::kTensor)) return;
      places[id] = {offset, elements * tensor.type.size};
    };
    std::ranges::for_each(graph.inputs, place);
    for (const tflite::Operator& op : graph.operators) std::ranges::for_each(op.outputs, place);
    // State is there before any operator computes it. So is a resource variable that Vela keeps in the arena, where
    // another subgraph sets it.
    for (int32_t id = 0; id < std::ssize(places); ++id) {
      if (graph.tensors[id].is_variable || graphs_.size() > 1) place(id);
    }
    return places;
  }

  const tflite::Model& model_;
  std::vector<PlannedGraph> graphs_;
  Executable executable_;
  int64_t copied_ = 0;
};

Executable read_tflite_container(ByteView file) {
  const tflite::Model model = tflite::parse(file);
  if (!model.subgraphs.front().operators.empty() && !was_compiled(model)) {
    fail(ErrorKind::kBadInput, "the model has no '{}' operator: it was not compiled for an Ethos-U",
         tflite::kNpuOperator);
  }
  return read_any_tflite(model);
}

}  // namespace

const Container kTfliteContainer{".tflite", tflite::is_tflite, read_tflite_container};

bool was_compiled(const tflite::Model& model) {
  const auto has_npu_operator = [](const tflite::Subgraph& graph) {
    return std::ranges::any_of(graph.operators, is_npu_operator);
  };
  return model.metadata.contains(kOffsetsName) || std::ranges::any_of(model.subgraphs, has_npu_operator);
}

Executable read_any_tflite(const tflite::Model& model) {
  Executable executable = StepReader(model).read();
  executable.has_signs = std::ranges::any_of(
      executable.inputs, [](const ArenaTensor& input) { return !input.quantization.scales.empty(); });
  return executable;
}

Bytes write_compiled_tflite(const CompiledModel& compiled) {
  // Vela's options for the operator: the number 1 as a FlexBuffer.
  static constexpr std::array<uint8_t, 3> kOptions{1, 4, 1};
  tflite::Subgraph model;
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
  return tflite::write({{std::move(model)}, "tosafuzz", {{kOffsetsName, offsets}}});
}

}  // namespace tosafuzz::npu_sim
