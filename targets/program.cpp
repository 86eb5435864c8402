#include "targets/program.h"

#include <algorithm>

#include "formats/limits.h"
#include "frontends/tflite.h"
#include "generators/layers/evaluation.h"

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
    if (bytes == 0 || bytes > formats::kMaxTensorBytes) {
      fail(ErrorKind::kBadInput, "tensor '{}' has no elements, or more than the limit of {} bytes", tensor.name,
           formats::kMaxTensorBytes);
    }
  }
  return list;
}

void add_to(npu_sim::Evidence& all, const npu_sim::Evidence& part) {
  all.hazards.insert(all.hazards.end(), part.hazards.begin(), part.hazards.end());
  for (const npu_sim::Rule rule : part.relied.list()) all.relied.add(rule);
  for (const npu_sim::Rule rule : part.deniable.list()) all.deniable.add(rule);
  for (const auto& [operation, modes] : part.modes) all.modes[operation] |= modes;
}

}  // namespace

Program::Program(ByteView file, frontends::Rounding rounding) : rounding_(rounding) {
  const formats::tflite::Model model =
      formats::tflite::is_tflite(file) ? formats::tflite::parse(file) : formats::tflite::Model();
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
  inputs = ends_of(network_, network_.inputs);
  outputs = ends_of(network_, network_.outputs);
}

std::vector<std::string> Program::cpu_operators() const {
  std::vector<std::string> names;
  for (const frontends::Layer& layer : network_.layers) {
    if (!is_on_npu(layer)) names.push_back(name_of(layer));
  }
  return names;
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
  std::vector<Bytes> values(network_.tensors.size());
  for (size_t i = 0; i < given.size(); ++i) values[network_.inputs[i]].assign(given[i].begin(), given[i].end());
  const auto value_of = [&](TensorId id) -> ByteView {
    const frontends::TensorInfo& tensor = network_.tensors[id];
    if (values[id].empty() && !tensor.data) {
      fail({ErrorKind::kLostIo, "compiler"}, "nothing in the compiled model computes '{}'", tensor.name);
    }
    return values[id].empty() ? *tensor.data : values[id];
  };
  auto part = parts_.begin();
  for (size_t index = 0; index < network_.layers.size(); ++index) {
    const frontends::Layer& layer = network_.layers[index];
    std::vector<Bytes> results;
    if (is_on_npu(layer)) {
      std::vector<ByteView> operands(layer.inputs.size());
      std::ranges::transform(layer.inputs, operands.begin(), value_of);
      npu_sim::Run own = run_model(*part++, operands, options, npu);
      add_to(run.evidence, own.evidence);
      if (own.error) throw Error(*own.error);
      results = std::move(own.outputs);
    } else {
      const auto operand = [&](TensorId id) { return from_bytes(network_.tensors[id], value_of(id)); };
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
      run.crossings[network_.tensors[layer.outputs[i]].name] = {results[i], !is_on_npu(layer)};
      values[layer.outputs[i]] = std::move(results[i]);
    }
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const ByteView bytes = value_of(network_.outputs[i]);
    if (std::ssize(bytes) < outputs[i].bytes()) fail(ErrorKind::kBadInput, "output {} is cut short", i);
    run.outputs.emplace_back(bytes.begin(), bytes.begin() + outputs[i].bytes());
  }
}

}  // namespace tosafuzz::targets
