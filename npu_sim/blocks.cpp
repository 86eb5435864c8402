#include "npu_sim/blocks.h"

#include <algorithm>

namespace tosafuzz::npu_sim {
namespace {

/// The `index`-th piece of `size`, when it is cut every `step`.
Interval piece(int64_t index, int64_t step, int64_t size) { return {index * step, std::min((index + 1) * step, size)}; }

Box block_box(const Blocks& blocks, int64_t index) {
  const auto& [height, width, depth] = blocks.block;
  const int64_t deep = divide_up(blocks.ofm.depth, depth);
  const int64_t across = divide_up(blocks.ofm.width, width);
  return {piece(index / deep / across, height, blocks.ofm.height),
          piece(index / deep % across, width, blocks.ofm.width), piece(index % deep, depth, blocks.ofm.depth)};
}

int64_t taps_per_job(const Blocks& blocks, const WindowAxis& axis) {
  return blocks.sub_kernel_jobs ? kSubKernel / axis.dilation : axis.kernel;
}

int64_t jobs_along(const Blocks& blocks, const WindowAxis& axis) {
  return divide_up(axis.kernel, taps_per_job(blocks, axis));
}

/// All of the reader's kernel, and the channels that a block needs.
Box whole_kernel(const Reader& reader, const Box& block) {
  const int64_t depth = reader.map.extent.depth;
  return {Interval{0, reader.window.rows.kernel}, Interval{0, reader.window.columns.kernel},
          reader.group_depth > 0 || depth == 1 ? Interval{0, depth} : block[2]};
}

ByteSet read(const Reader& reader, const Box& block, const Box& kernel) {
  const Window& window = reader.window;
  return bytes_of(reader.map, Selection{touched(window.rows, window.upscale, block[0], kernel[0]),
                                        touched(window.columns, window.upscale, block[1], kernel[1]), kernel[2]});
}

}  // namespace

int64_t Blocks::count() const {
  return divide_up(ofm.height, block.height) * divide_up(ofm.width, block.width) * divide_up(ofm.depth, block.depth);
}

int64_t Blocks::jobs_per_block() const {
  if (readers.empty()) return 1;
  const Reader& first = readers.front();
  const int64_t groups = first.group_depth > 0 ? divide_up(first.map.extent.depth, first.group_depth) : 1;
  return groups * jobs_along(*this, first.window.rows) * jobs_along(*this, first.window.columns);
}

ByteSet Blocks::written_by_block(int64_t index) const {
  return output ? bytes_of(*output, placement.apply(block_box(*this, index), ofm)) : ByteSet();
}

ByteSet Blocks::read_by_block(int64_t index) const {
  const Box box = block_box(*this, index);
  ByteSet bytes;
  for (const Reader& reader : readers) bytes.add(read(reader, box, whole_kernel(reader, box)));
  return bytes;
}

ByteSet Blocks::read_by_job(int64_t job) const {
  if (readers.empty()) return {};
  const Box box = block_box(*this, job / jobs_per_block());
  const int64_t step = job % jobs_per_block();

  const Reader& first = readers.front();
  const WindowAxis& rows = first.window.rows;
  const WindowAxis& columns = first.window.columns;
  const int64_t parts = jobs_along(*this, rows) * jobs_along(*this, columns);
  const int64_t part = step % parts;
  Box kernel = whole_kernel(first, box);
  kernel[0] = piece(part / jobs_along(*this, columns), taps_per_job(*this, rows), rows.kernel);
  kernel[1] = piece(part % jobs_along(*this, columns), taps_per_job(*this, columns), columns.kernel);
  if (first.group_depth > 0) kernel[2] = piece(step / parts, first.group_depth, first.map.extent.depth);

  ByteSet bytes = read(first, box, kernel);
  if (step + 1 == jobs_per_block()) {
    for (const Reader& other : std::span(readers).subspan(1)) bytes.add(read(other, box, whole_kernel(other, box)));
  }
  return bytes;
}

Extent decode_block(const Registers& registers) {
  return {registers.size(Code::kOfmBlkHeightM1), registers.size(Code::kOfmBlkWidthM1),
          registers.size(Code::kOfmBlkDepthM1)};
}

}  // namespace tosafuzz::npu_sim
