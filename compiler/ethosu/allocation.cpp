#include <algorithm>
#include <map>

#include "compiler/ethosu/program.h"

namespace tosafuzz::compiler {
namespace {

/// The steps, inclusive, during which a buffer's contents matter.
struct Lifetime {
  int64_t first = INT64_MAX;
  int64_t last = -1;

  void include(int64_t step) {
    first = std::min(first, step);
    last = std::max(last, step);
  }
};

std::vector<Lifetime> lifetimes(const Program& program) {
  std::vector<Lifetime> result(program.buffers.size());
  for (const BufferId input : program.inputs) result[input].include(0);
  for (int64_t index = 0; index < std::ssize(program.steps); ++index) {
    const Step& step = program.steps[index];
    result[step.ifm.buffer].include(index);
    result[step.ofm.buffer].include(index);
    if (step.ifm2) result[step.ifm2->buffer].include(index);
  }
  for (const BufferId output : program.outputs) result[output].include(std::ssize(program.steps));
  return result;
}

}  // namespace

int64_t allocate(Program& program) {
  const std::vector<Lifetime> lifetime = lifetimes(program);
  std::vector<BufferId> order;
  for (BufferId id = 0; id < std::ssize(program.buffers); ++id) {
    if (!program.buffers[id].is_constant) order.push_back(id);
  }
  std::ranges::stable_sort(order, {}, [&](BufferId id) { return lifetime[id].first; });

  // In order of first use, each buffer takes the lowest gap between those that are still needed.
  std::map<int64_t, BufferId> live;
  int64_t size = 0;
  for (const BufferId id : order) {
    std::erase_if(live, [&](const auto& entry) { return lifetime[entry.second].last < lifetime[id].first; });
    Buffer& buffer = program.buffers[id];
    buffer.address = 0;
    for (const auto& [address, other] : live) {
      if (buffer.address + buffer.size <= address) break;
      buffer.address = round_up(address + program.buffers[other].size, kAlignment);
    }
    live.emplace(buffer.address, id);
    size = std::max(size, round_up(buffer.address + buffer.size, kAlignment));
  }
  if (size > INT32_MAX) unsupported("a graph that needs 2 GiB of scratch memory or more");
  return size;
}

}  // namespace tosafuzz::compiler
