#include <algorithm>
#include <map>
#include <set>
#include <utility>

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

/// Gives out the smallest gap that fits, or else memory at the top.
class Heap {
 public:
  int64_t take(int64_t size) {
    const auto found = by_size_.lower_bound({size, 0});
    if (found == by_size_.end()) return std::exchange(top_, top_ + size);
    const auto [room, address] = *found;
    remove(gaps_.find(address));
    if (room > size) add(address + size, room - size);
    return address;
  }

  void give_back(int64_t address, int64_t size) {
    if (const auto after = gaps_.find(address + size); after != gaps_.end()) size += remove(after);
    if (auto before = gaps_.lower_bound(address); before != gaps_.begin()) {
      --before;
      if (before->first + before->second == address) {
        address = before->first;
        size += remove(before);
      }
    }
    if (address + size == top_) {
      top_ = address;
    } else {
      add(address, size);
    }
  }

 private:
  using Gaps = std::map<int64_t, int64_t>;  // The size at each address.

  void add(int64_t address, int64_t size) {
    gaps_.emplace(address, size);
    by_size_.emplace(size, address);
  }
  /// Returns its size.
  int64_t remove(Gaps::iterator gap) {
    const auto [address, size] = *gap;
    gaps_.erase(gap);
    by_size_.erase({size, address});
    return size;
  }

  Gaps gaps_;
  std::set<std::pair<int64_t, int64_t>> by_size_;
  int64_t top_ = 0;
};

}  // namespace

int64_t allocate(Program& program) {
  const std::vector<Lifetime> lifetime = lifetimes(program);
  std::vector<BufferId> order;
  for (BufferId id = 0; id < std::ssize(program.buffers); ++id) {
    if (!program.buffers[id].is_constant) order.push_back(id);
  }
  std::ranges::stable_sort(order, {}, [&](BufferId id) { return lifetime[id].first; });

  const auto room_of = [&](BufferId id) { return round_up(program.buffers[id].size, kAlignment); };
  Heap heap;
  std::set<std::pair<int64_t, BufferId>> live;  // By their last steps.
  int64_t size = 0;
  for (const BufferId id : order) {
    for (; !live.empty() && live.begin()->first < lifetime[id].first; live.erase(live.begin())) {
      heap.give_back(program.buffers[live.begin()->second].address, room_of(live.begin()->second));
    }
    program.buffers[id].address = heap.take(room_of(id));
    live.emplace(lifetime[id].last, id);
    size = std::max(size, program.buffers[id].address + room_of(id));
  }
  if (size > INT32_MAX) unsupported("a graph that needs 2 GiB of scratch memory or more");
  return size;
}

}  // namespace tosafuzz::compiler
