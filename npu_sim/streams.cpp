#include "npu_sim/streams.h"

#include <algorithm>

namespace tosafuzz::npu_sim {
namespace {

ByteView weight_stream(Machine& machine, int core) {
  const Code base = core == 0 ? Code::kWeightBase : Code::kWeight1Base + 2 * (core - 1);
  const int64_t address = machine.address(base);
  const int64_t length = machine.registers.data(base + 1);
  machine.require_aligned(address, 16, name_of(base, machine.npu.product));
  machine.require_aligned(length, 16, name_of(base + 1, machine.npu.product));
  const auto [region, start] = machine.base(Code::kWeightRegion);
  machine.transfers.weights = {region, machine.transfers.weights.bytes + length};
  return machine.read(region, start + address, length, "weights");
}

/// A narrow counter lets a vector hold the most.
int64_t count_zeros(std::span<const int16_t> weights) {
  constexpr size_t kChunk = 1 << 15;
  int64_t total = 0;
  for (size_t first = 0; first < weights.size(); first += kChunk) {
    uint16_t count = 0;
    for (const int16_t weight : weights.subspan(first, std::min(kChunk, weights.size() - first))) {
      count += weight == 0 ? 1 : 0;
    }
    total += count;
  }
  return total;
}

}  // namespace

Traversal decode_traversal(const Machine& machine) {
  if (Code{machine.command.code} == Code::kDepthwise) return Traversal::kDepthwise;
  return machine.registers.flag(Code::kKernelStride, field::kPartKernelFirst) ? Traversal::kPartKernelFirst
                                                                              : Traversal::kDepthFirst;
}

WeightsPtr decoded_weights(Machine& machine, int cores, int64_t count, const Cache::Format& format,
                           const std::function<void(int, ByteView, std::span<int16_t>)>& deal) {
  std::vector<ByteView> streams;
  streams.reserve(cores);
  for (int core = 0; core < cores; ++core) streams.push_back(weight_stream(machine, core));
  const auto decode = [&] {
    std::vector<int16_t> weights(count);
    for (int core = 0; core < cores; ++core) deal(core, streams[core], weights);
    return std::make_shared<Weights>(std::move(weights));
  };
  Cache* cache = machine.options.path == kernels::Path::kVector ? machine.options.cache : nullptr;
  WeightsPtr weights = cache != nullptr ? cache->weights(streams, format, std::cref(decode)) : decode();
  if (machine.options.on_work) machine.transfers.nonzero_weights = count - count_zeros(weights->values);
  return weights;
}

ByteView scale_stream(Machine& machine, Code base, int64_t channels) {
  const auto [region, start] = machine.base(Code::kScaleRegion);
  const int64_t address = start + machine.address(base);
  const ByteView stream = machine.region(region).read(address, machine.registers.data(base + 1));
  const int64_t needed = channels * kScaleRecordBytes;
  if (std::ssize(stream) < needed) {
    bad_stream("the scale stream has {} bytes, but {} channels need {}", stream.size(), channels, needed);
  }
  machine.transfers.scales = {region, machine.transfers.scales.bytes + needed};
  return machine.read(region, address, needed, "scales");
}

}  // namespace tosafuzz::npu_sim
