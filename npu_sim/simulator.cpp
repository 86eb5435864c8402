#include "npu_sim/simulator.h"

#include <algorithm>

#include "formats/limits.h"
#include "npu_sim/cache.h"
#include "npu_sim/isa/payload.h"
#include "npu_sim/u55/engine.h"
#include "npu_sim/u85/engine.h"
#include "npu_sim/watcher.h"

namespace tosafuzz::npu_sim {
namespace {

/// A region also holds every tensor that has an offset in it: the scratch is only the start of the runtime's arena.
/// Vela gives each tensor a multiple of 16 bytes, and a DMA may copy them all.
int64_t region_size(const CompiledModel& model, int region) {
  const auto base = model.arena_bases.find(region);
  const bool is_bound = base != model.arena_bases.end();
  int64_t size = 0;
  if (region == kScratchRegion) size = model.scratch_size + (is_bound ? base->second : 0);
  if (region == kFastScratchRegion && !is_bound) size = model.fast_scratch_size;
  for (const auto* tensors : {&model.inputs, &model.outputs, &model.variables}) {
    for (const ArenaTensor& tensor : *tensors) {
      if (tensor.region == region && tensor.offset >= 0) {
        size = std::max(size, tensor.offset + round_up(tensor.bytes(), 16));
      }
    }
  }
  return size;
}

/// Throws kBeyondLimit.
std::array<int64_t, kRegionCount> region_sizes(std::span<const CompiledModel> parts, int64_t least_scratch) {
  std::array<int64_t, kRegionCount> sizes{};
  for (int region = kScratchRegion; region < kRegionCount; ++region) {
    int64_t size = region == kScratchRegion ? least_scratch : 0;
    for (const CompiledModel& part : parts) size = std::max(size, region_size(part, region));
    if (size > limit(formats::Limit::kRegion)) {
      fail_at_limit(formats::Limit::kRegion, formats::kBeyondLimit,
                    fmt::format("{} takes {} bytes, which is more", region_name(region), size));
    }
    sizes.at(region) = size;
  }
  return sizes;
}

Memory initial_memory(std::span<const CompiledModel> parts, int64_t least_scratch, uint64_t seed) {
  const std::array<int64_t, kRegionCount> sizes = region_sizes(parts, least_scratch);
  Memory memory = empty_memory();
  for (int region = kScratchRegion; region < kRegionCount; ++region) {
    memory[region] = Region::of_noise(region, sizes.at(region), seed);
  }
  for (const CompiledModel& part : parts) {
    for (const ArenaTensor& variable : part.variables) {
      if (variable.offset < 0) continue;
      const bool is_int8 = variable.type == formats::NumberType{'i', 1};
      std::ranges::fill(memory[variable.region].write(variable.offset, variable.bytes()),
                        static_cast<uint8_t>(is_int8 ? variable.zero_point : 0));
    }
  }
  return memory;
}

void load_inputs(const CompiledModel& model, std::span<const ByteView> inputs, bool may_be_there, Memory& memory) {
  if (inputs.size() != model.inputs.size()) {
    fail(ErrorKind::kBadInput, "the model has {} inputs, but {} are given", model.inputs.size(), inputs.size());
  }
  memory[kConstantRegion] = Region::of_constants(kConstantRegion, model.constants);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ArenaTensor& input = model.inputs[i];
    if (may_be_there && inputs[i].empty()) continue;
    if (std::ssize(inputs[i]) != input.bytes()) {
      fail(ErrorKind::kBadInput, "input {} takes {} bytes, but {} are given", i, input.bytes(), inputs[i].size());
    }
    if (input.offset >= 0) {
      std::ranges::copy(inputs[i], memory[input.region].write(input.offset, input.bytes()).begin());
    }
  }
}

void execute(const Npu& npu, std::span<const Command> commands, Memory& memory, const Options& options,
             Evidence& evidence, bool is_repeat = false) {
  Machine machine(npu, memory, options, evidence);
  machine.is_repeat = is_repeat;
  const auto engine = npu.product == Product::kU85 ? u85::make_engine(machine) : u55::make_engine(machine);
  run_stream(machine, *engine, commands);
}

void execute(const CompiledModel& model, const Npu* device, Memory& memory, const Options& options,
             Evidence& evidence) {
  Cache::Stream own;
  const bool is_cached = options.cache != nullptr && options.path == kernels::Path::kVector;
  Cache::Stream& stream = is_cached ? options.cache->stream_of(model) : own;
  if (stream.npu == nullptr) {
    const Payload payload = load_payload(model.payload, device);
    const Npu& npu = npu_of(payload, device);
    stream = {&npu, decode_commands(payload.commands)};
  }
  const bool is_usual = options.watcher == nullptr && !options.varied && !options.on_work;
  if (is_usual && stream.modes) {
    evidence.modes = *stream.modes;
    return execute(*stream.npu, stream.commands, memory, options, evidence, /*is_repeat=*/true);
  }
  execute(*stream.npu, stream.commands, memory, options, evidence);
  const bool follows_values = evidence.relied.has(Rule::kU85Branch) || evidence.relied.has(Rule::kU85IndexedDma);
  if (is_cached && !options.varied && evidence.hazards.empty() && !follows_values) stream.modes = evidence.modes;
}

void collect_output(const ArenaTensor& output, const Memory& memory, Watcher* watcher, bool must_be_whole, Run& run) {
  if (!output.constant.empty()) return run.outputs.push_back(output.constant);
  if (output.offset < 0) unsupported("a model output that has no place in the arena");
  const Region& region = memory[output.region];
  const ByteView bytes = region.read(output.offset, output.bytes());
  const ByteRange range{output.region, output.offset, output.offset + output.bytes()};
  if (watcher != nullptr) watcher->note_output(range, bytes);
  ByteSet unwritten;
  if (must_be_whole) region.find_unwritten({output.offset, output.bytes()}, unwritten);
  if (!unwritten.empty()) {
    run.evidence.add({Rule::kUnwrittenOutput, fmt::format("{} belong to output {}, but nothing has written them",
                                                          describe(unwritten), run.outputs.size())});
  }
  run.outputs.emplace_back(bytes.begin(), bytes.end());
}

void run_on(Memory& memory, const CompiledModel& model, std::span<const ByteView> inputs, const Options& options,
            const Npu* npu, bool is_part, Run& run) {
  if (!model.refusal.empty()) bad_stream(Rule::kDriver, "{}", model.refusal);
  load_inputs(model, inputs, /*may_be_there=*/is_part, memory);
  for (Region& region : memory) region.bind(std::nullopt);
  for (const auto& [region, offset] : model.arena_bases) memory[region].bind(Address{kScratchRegion, offset});
  if (!model.payload.empty()) execute(model, npu, memory, options, run.evidence);
  for (const ArenaTensor& output : model.outputs) collect_output(output, memory, options.watcher, !is_part, run);
}

template <class Body>
Run record(const Body& body) {
  Run run;
  if (const Result<void> ended = attempt([&] { body(run); }); !ended) run.error = ended.error();
  return run;
}

}  // namespace

Run run_commands(const Npu& npu, ByteView commands, Memory& memory, const Options& options) {
  return record([&](Run& run) { execute(npu, decode_commands(commands), memory, options, run.evidence); });
}

Run run_model(const CompiledModel& model, std::span<const ByteView> inputs, const Options& options, const Npu* npu) {
  return record([&](Run& run) {
    Memory memory = initial_memory({&model, 1}, 0, options.noise_seed);
    run_on(memory, model, inputs, options, npu, /*is_part=*/false, run);
  });
}

void Arena::check_size(std::span<const CompiledModel> parts, int64_t size) { region_sizes(parts, size); }

Arena::Arena(std::span<const CompiledModel> parts, int64_t size, uint64_t noise_seed)
    : memory_(initial_memory(parts, size, noise_seed)) {}

Run Arena::run(const CompiledModel& part, std::span<const ByteView> inputs, const Options& options, const Npu* npu,
               bool is_part) {
  return record([&](Run& run) {
    if (part.has_own_scratch) memory_ = initial_memory({&part, 1}, 0, options.noise_seed);
    run_on(memory_, part, inputs, options, npu, is_part && !part.has_own_scratch, run);
  });
}

}  // namespace tosafuzz::npu_sim
