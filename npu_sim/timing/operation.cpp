#include "npu_sim/timing/operation.h"

#include <algorithm>

#include "npu_sim/isa/u85_commands.h"
#include "npu_sim/isa/weight_slots.h"
#include "npu_sim/timing/costs.h"

namespace tosafuzz::npu_sim::timing {
namespace {

constexpr Box kOneTap{Interval{0, 1}, Interval{0, 1}, Interval{0, 1}};
/// One block of the IFM is loaded while another is used. The U85 frees a large one's room bit by bit.
constexpr int64_t kLeastIfmBlocks = 2;

/// Calls `visit` with each piece of an axis.
void for_each_piece(int64_t size, int64_t step, const auto& visit) {
  for (int64_t first = 0; first < size; first += step) visit(Interval{first, std::min(first + step, size)});
}

class OperationRun {
 public:
  OperationRun(Units& units, std::span<const Work> chain, Time issued)
      : units_(units), first_(chain.front()), last_(chain.back()), issued_(issued) {
    for (const Work& work : chain) {
      output_cycles_ += output_cycles(work, units.constants);
      for (const Reader& reader : work.blocks.readers) operands_.push_back(&reader);
    }
    const Code code{first_.command.code};
    const bool only_drains =
        is_u85_ && code == Code::kPool && u85::PoolMode(first_.command.parameter) == u85::PoolMode::kNone;
    if (code == Code::kElementwise || code == Code::kResize || only_drains || operands_.empty()) return;
    ifm_ = operands_.front();
    operands_.erase(operands_.begin());
    plan_jobs();
  }

  Spending run() && {
    const Blocks& blocks = first_.blocks;
    for_each_piece(blocks.ofm.height, blocks.block.height, [&](Interval rows) {
      for_each_piece(blocks.ofm.width, blocks.block.width, [&](Interval columns) {
        for_each_piece(blocks.ofm.depth, blocks.block.depth,
                       [&](Interval channels) { run_block({rows, columns, channels}); });
      });
    });
    return spending_;
  }

 private:
  /// A block takes one job for each sub-kernel and group of input channels.
  void plan_jobs() {
    const auto& [rows, columns, upscale] = ifm_->window;
    const Blocks& blocks = first_.blocks;
    const int64_t depth = ifm_->group_depth > 0 ? ifm_->map.extent.depth : 1;
    for_each_piece(depth, std::max<int64_t>(ifm_->group_depth, 1), [&](Interval channels) {
      for_each_piece(rows.kernel, kSubKernel / rows.dilation, [&](Interval y) {
        for_each_piece(columns.kernel, kSubKernel / columns.dilation,
                       [&](Interval x) { jobs_.push_back({y, x, channels}); });
      });
    });
    for_each_piece(blocks.ofm.depth, blocks.block.depth, [&](Interval channels) {
      for (const Box& job : jobs_) {
        weights_ += cost_of(first_, {1, 1, channels.end - channels.first}, extent_of(job)).weights;
      }
    });
    if (first_.weights.bytes > 0) cycles_for_weight_ = 1 / decoding_rate(first_, units_.constants, weights_);

    int64_t room = kLeastIfmBlocks;
    if (is_u85_) {
      const int64_t channels = ifm_->group_depth > 0 ? std::min(ifm_->group_depth, depth) : blocks.block.depth;
      const int64_t bytes = round_up(rows.reach(blocks.block.height), blocks.block.height == 1 ? 1 : 2) *
                            round_up(columns.reach(blocks.block.width), 2) *
                            round_up(channels * first_.input_bytes, 16);
      room = std::clamp<int64_t>(units_.constants.whole(Constant::kIfmMemory) / bytes, 1, Recent::kCount);
    }
    ifm_blocks_ = std::max(room, kLeastIfmBlocks);
    // The blocks of one place in the OFM need the same input. The U85 goes through it forth and back, so it finds the
    // last few pieces again even if it cannot hold them all.
    const bool has_sub_kernels = rows.dilated_kernel() > kSubKernel || columns.dilated_kernel() > kSubKernel;
    if (ifm_->group_depth > 0 && (is_u85_ || std::ssize(jobs_) <= room)) kept_jobs_ = has_sub_kernels ? 1 : room;
  }

  /// BLOCKDEP lets the first jobs read before the last blocks of the operation before have been written.
  Time next_job_may_read() {
    const int64_t back = std::clamp<int64_t>(last_.blocks.blockdep - jobs_begun_++, 0, Recent::kCount - 1);
    return may_read_ = std::max(issued_, written_before_[back]);
  }

  /// Returns when a box of the map is in the input buffer.
  Time load(const FeatureMap& map, const Box& box, Time known) {
    const auto [height, width, depth] = extent_of(box);
    const int64_t words =
        height * width * divide_up(depth * map.bytes, units_.constants.whole(Constant::kIfmWordBytes));
    Bus& bus = units_.bus_of(map.region);
    return units_.ifm_free = units_.ifm.read(bus, traffic_of(bus, map, box), known, std::max(known, units_.ifm_free),
                                             static_cast<double>(words) / units_.constants[Constant::kIfmWords]);
  }

  /// Returns the later of the two times, and books the wait for the second.
  Time wait(Bound bound, Time ready, Time other) {
    spending_.add(bound, other - ready);
    return std::max(ready, other);
  }

  Time run_job(const Box& block, const Box& job, Time ready) {
    const JobCost cost = cost_of(first_, extent_of(block), extent_of(job));
    const double decoding = cost.weights * cycles_for_weight_;
    const double duration = std::max(cost.mac_cycles, decoding) + units_.constants[Constant::kJobCycles];
    spending_.add(decoding > cost.mac_cycles ? Bound::kWeightDecoding : Bound::kMacs, duration);
    Time fed = ready;
    if (first_.weights.bytes > 0) {
      Bus& bus = units_.bus_of(first_.weights.region);
      const Traffic traffic =
          bus.traffic_of_stream(static_cast<double>(first_.weights.bytes) * cost.weights / weights_);
      fed =
          (first_.has_fast_weights ? units_.fast_weights : units_.weights).read(bus, traffic, issued_, ready, duration);
    } else if (const std::optional<FeatureMap>& map = first_.other_input) {
      Bus& bus = units_.bus_of(map->region);
      fed = units_.operands.read(bus, traffic_of(bus, *map, {Interval{0, 1}, block[2], job[2]}), may_read_, ready,
                                 duration);
    }
    return wait(Bound::kWeightReads, ready + duration, fed);
  }

  /// Returns when the block's sums are complete.
  Time accumulate(const Box& block) {
    const int64_t place = block[2].first / first_.blocks.block.depth;
    const auto count = std::ssize(jobs_);
    Time ready = std::max({units_.macs_free, units_.accumulators_drained[1], issued_});
    for (int64_t i = 0; i < count; ++i) {
      const Box& job = jobs_[is_u85_ && place % 2 == 1 ? count - 1 - i : i];
      Time loaded = next_job_may_read();
      if (place == 0 || i >= kept_jobs_) {
        loaded = load(ifm_->map, input_of(*ifm_, block, job), std::max(loaded, units_.jobs_done[ifm_blocks_ - 1]));
      }
      ready = run_job(block, job, wait(Bound::kInputReads, ready, loaded));
      units_.jobs_done.add(ready);
    }
    return units_.macs_free = ready;
  }

  /// The U55 and U65 put the operands of an elementwise operation into the input buffer first.
  Time load_operands(const Box& block) {
    const Time known = std::max(may_read_, units_.jobs_done[kLeastIfmBlocks - 1]);
    Time loaded = known;
    for (const Reader* reader : operands_) loaded = load(reader->map, input_of(*reader, block, kOneTap), known);
    return loaded;
  }

  /// The U85's output stage reads its operands as it goes. Returns when it has had them all.
  Time stream_operands(const Box& block, Time ready, double duration) {
    const auto read = [&](const FeatureMap& map, const Box& box, double share) {
      Bus& bus = units_.bus_of(map.region);
      ready = units_.operands.read(bus, traffic_of(bus, map, box), may_read_, ready, share);
    };
    for (const Reader* reader : operands_) {
      read(reader->map, input_of(*reader, block, kOneTap), duration / static_cast<double>(operands_.size()));
    }
    if (const std::optional<FeatureMap>& map = first_.other_input; map && ifm_ == nullptr) {
      const Extent& ofm = first_.blocks.ofm;
      const auto scaled = [](Interval outputs, int64_t input, int64_t output) {
        return Interval{outputs.first * input / output, std::min(outputs.end * input / output + 1, input)};
      };
      read(*map,
           {scaled(block[0], map->extent.height, ofm.height), scaled(block[1], map->extent.width, ofm.width), block[2]},
           operands_.empty() ? duration : 0);
    }
    return ready;
  }

  void run_block(const Box& block) {
    const auto [height, width, depth] = extent_of(block);
    const bool buffers_operands = !is_u85_ && ifm_ == nullptr;
    Time ready = std::max(ifm_ != nullptr ? accumulate(block) : next_job_may_read(), units_.output_free);
    if (buffers_operands) ready = wait(Bound::kInputReads, ready, load_operands(block));

    const int64_t elements = height * width * round_up(depth, units_.constants.whole(Constant::kOutputChannels));
    const double duration = output_cycles_ * static_cast<double>(elements);
    spending_.add(Bound::kOutputStage, duration);
    Time end = ready + duration;
    if (!buffers_operands) end = wait(Bound::kInputReads, end, stream_operands(block, ready, duration));
    if (first_.scales.bytes > 0) {
      Bus& bus = units_.bus_of(first_.scales.region);
      const Traffic traffic = bus.traffic_of_stream(static_cast<double>(depth * kScaleRecordBytes));
      end = wait(Bound::kScaleReads, end, units_.scales.read(bus, traffic, issued_, ready, duration));
    }
    Time done = end;
    if (const std::optional<FeatureMap>& ofm = last_.blocks.output) {
      Box stored;
      for (size_t axis = 0; axis < stored.size(); ++axis) stored[axis] = block[last_.blocks.placement.axes[axis]];
      Bus& bus = units_.bus_of(ofm->region);
      const Channel::Written written =
          units_.ofm.write(bus, traffic_of(bus, *ofm, stored, kBrickDepth), ready, end - ready);
      end = wait(Bound::kOutputWrites, end, written.produced);
      done = written.done;
    }
    units_.output_free = end;
    if (ifm_ != nullptr) units_.accumulators_drained.add(end);
    if (buffers_operands) units_.jobs_done.add(end);
    units_.blocks_written.add(std::max(units_.blocks_written[0], done + units_.constants[Constant::kOutputLatency]));
  }

  Units& units_;
  const Work& first_;
  const Work& last_;
  const Time issued_;
  const bool is_u85_ = units_.npu.product == Product::kU85;
  const Recent written_before_ = units_.blocks_written;

  const Reader* ifm_ = nullptr;  // What the MAC array reads, if the operation uses it.
  std::vector<const Reader*> operands_;
  std::vector<Box> jobs_;  // The rows and columns of the kernel, and the input channels, of each job of a block.
  double weights_ = 0;     // Of the whole operation.
  double cycles_for_weight_ = 0;
  double output_cycles_ = 0;  // For each element.
  int64_t ifm_blocks_ = kLeastIfmBlocks;
  int64_t kept_jobs_ = 0;  // Those whose input a block finds in the buffer, if it is not the first of its place.

  int64_t jobs_begun_ = 0;
  Time may_read_ = 0;  // For the latest job.
  Spending spending_;
};

}  // namespace

Units::Units(const Npu& own_npu, const System& system, MemoryMode own_mode, const Constants& own_constants)
    : npu(own_npu),
      mode(own_mode),
      constants(own_constants),
      sram(system.sram, constants, /*is_sram=*/true),
      external(system.external, constants, /*is_sram=*/false) {}

Spending run_operation(Units& units, std::span<const Work> chain, Time issued) {
  return OperationRun(units, chain, issued).run();
}

}  // namespace tosafuzz::npu_sim::timing
