#pragma once

#include <deque>

#include "npu_sim/blocks.h"

namespace tosafuzz::npu_sim {

inline constexpr size_t kKernelsInFlight = 2;

inline size_t dmas_in_flight(Product product) {
  return product == Product::kU55 ? 1 : product == Product::kU65 ? 2 : 4;
}

/// The commands that the hardware may not have finished. The simulator runs each to its end, which would hide a missing
/// wait; this reports every pair that conflicts.
class Pipeline {
 public:
  explicit Pipeline(Machine& machine) : machine_(machine) {}

  /// These two take the machine's command, once it has run, with its accesses.
  void add_kernel(Blocks blocks);
  void add_dma();

  /// A wait for all but the newest few.
  void wait_for_kernels(size_t unfinished) { retire(kernels_, unfinished); }
  void wait_for_dmas(size_t unfinished) { retire(dmas_, unfinished); }

 private:
  struct Entry {
    Command command;
    Accesses accesses;
    Blocks blocks;  // For a kernel operation, or a chain of them.
  };

  static void retire(std::deque<Entry>& queue, size_t unfinished) {
    while (queue.size() > unfinished) queue.pop_front();
  }
  void check_against(const std::deque<Entry>& queue, Rule rule, std::string_view wait);
  void check_blockdep(const Entry& previous, const Entry& current);
  void check_in_place(const Entry& current);

  Machine& machine_;
  std::deque<Entry> kernels_;
  std::deque<Entry> dmas_;
};

}  // namespace tosafuzz::npu_sim
