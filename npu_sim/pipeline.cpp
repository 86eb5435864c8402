#include "npu_sim/pipeline.h"

#include <algorithm>
#include <utility>

namespace tosafuzz::npu_sim {
namespace {

/// Whether each element is read from where its own result goes, which is safe in any order.
bool is_element_for_element(const Reader& reader, const FeatureMap& out, const Placement& placement) {
  const FeatureMap& in = reader.map;
  return reader.group_depth == 0 && reader.window.taps() == 1 && placement == Placement{} &&
         std::tie(in.extent, in.bytes, in.bricks, in.bases, in.top_height, in.stride_y, in.stride_x, in.stride_c) ==
             std::tie(out.extent, out.bytes, out.bricks, out.bases, out.top_height, out.stride_y, out.stride_x,
                      out.stride_c);
}

}  // namespace

void Pipeline::add_kernel(Blocks blocks) {
  check_against(dmas_, Rule::kDmaWait, "DMA_WAIT");
  Entry entry{machine_.command, std::exchange(machine_.accesses, {}), std::move(blocks)};
  if (!kernels_.empty() && kernels_.back().blocks.chained) {
    const Entry& earlier = kernels_.back();
    entry.accesses.reads.add(earlier.accesses.reads);
    entry.blocks.readers.insert(entry.blocks.readers.begin(), earlier.blocks.readers.begin(),
                                earlier.blocks.readers.end());
    kernels_.pop_back();
  }
  retire(kernels_, kKernelsInFlight - 1);
  if (!entry.blocks.chained) {
    if (!kernels_.empty()) check_blockdep(kernels_.back(), entry);
    check_in_place(entry);
  }
  kernels_.push_back(std::move(entry));
}

void Pipeline::add_dma() {
  retire(dmas_, dmas_in_flight(machine_.npu.product) - 1);
  check_against(dmas_, Rule::kDmaWait, "DMA_WAIT");
  check_against(kernels_, Rule::kKernelWait, "KERNEL_WAIT");
  dmas_.push_back({machine_.command, std::exchange(machine_.accesses, {}), {}});
}

void Pipeline::check_against(const std::deque<Entry>& queue, Rule rule, std::string_view wait) {
  const Accesses& own = machine_.accesses;
  for (const Entry& earlier : queue) {
    const auto check = [&](const char* verb, const ByteSet& ours, const char* doing, const ByteSet& theirs) {
      const ByteSet common = intersection(ours, theirs);
      if (common.empty()) return;
      machine_.report(rule,
                      fmt::format("{} {}, which {} may still be {}; a {} is missing", verb, describe(common),
                                  machine_.place_of(earlier.command), doing, wait),
                      &earlier.command);
    };
    check("reads", own.reads, "writing", earlier.accesses.writes);
    check("writes", own.writes, "reading", earlier.accesses.reads);
    check("writes", own.writes, "writing", earlier.accesses.writes);
  }
}

void Pipeline::check_blockdep(const Entry& previous, const Entry& current) {
  const int64_t blockdep = current.blocks.blockdep;
  if (blockdep == 0) return;
  // Only tables are read from SHRAM, and only an operation that borrows their banks writes there.
  ByteSet borrowed;
  current.accesses.writes.for_each_part([&](int region, const ByteRuns& runs) {
    if (region == kInternalRegion) borrowed.add(region, runs);
  });
  if (!intersection(borrowed, previous.accesses.reads).empty()) {
    machine_.report(Rule::kU55TableBanks,
                    fmt::format("has BLOCKDEP {}, so it may overwrite the table while {} still reads it", blockdep,
                                machine_.place_of(previous.command)),
                    &previous.command);
  }
  if (!may_meet(current.accesses.reads, previous.accesses.writes)) return;

  const int64_t blocks = previous.blocks.count();
  const int64_t jobs = std::min(blockdep, current.blocks.count() * current.blocks.jobs_per_block());
  for (int64_t job = 0; job < jobs; ++job) {
    const ByteSet read = current.blocks.read_by_job(job);
    for (int64_t back = 0; back < std::min(blockdep - job, blocks); ++back) {
      const ByteSet common = intersection(read, previous.blocks.written_by_block(blocks - 1 - back));
      if (common.empty()) continue;
      return machine_.report(
          Rule::kBlockdep,
          fmt::format("BLOCKDEP {} is too high: job {} reads {}, which {} writes in block {} of {}", blockdep, job + 1,
                      describe(common), machine_.place_of(previous.command), blocks - back, blocks),
          &previous.command);
    }
  }
}

void Pipeline::check_in_place(const Entry& current) {
  const Blocks& blocks = current.blocks;
  if (!blocks.output || blocks.count() == 1 || !may_meet(current.accesses.reads, current.accesses.writes)) return;
  const auto is_safe = [&](const Reader& reader, const ByteSet& written) {
    return is_element_for_element(reader, *blocks.output, blocks.placement) ||
           intersection(bytes_of(reader.map), written).empty();
  };
  const auto are_safe = [&](const ByteSet& written) {
    return std::ranges::all_of(blocks.readers, [&](const Reader& reader) { return is_safe(reader, written); });
  };
  // The first test needs no list of the shared bytes, and settles most operations.
  if (are_safe(current.accesses.writes)) return;
  const ByteSet shared = intersection(current.accesses.reads, current.accesses.writes);
  if (are_safe(shared)) return;

  const int64_t origin = shared.ranges().front().begin;
  std::vector<bool> written(shared.ranges().back().end - origin);
  for (int64_t block = 0; block < blocks.count(); ++block) {
    ByteSet lost;
    const ByteSet read = intersection(blocks.read_by_block(block), shared);
    for (const ByteRange& range : read.ranges()) {
      for (int64_t at = range.begin; at < range.end; ++at) {
        if (written[at - origin]) lost.add({range.region, at, at + 1});
      }
    }
    if (!lost.empty()) {
      return machine_.report(Rule::kInPlace,
                             fmt::format("block {} of {} reads {}, which earlier blocks have overwritten", block + 1,
                                         blocks.count(), describe(lost)));
    }
    const ByteSet own = intersection(blocks.written_by_block(block), shared);
    for (const ByteRange& range : own.ranges()) {
      std::fill_n(written.begin() + (range.begin - origin), range.size(), true);
    }
  }
}

}  // namespace tosafuzz::npu_sim
