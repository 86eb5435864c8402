#include "npu_sim/timing/layers.h"

#include <algorithm>
#include <map>

#include "npu_sim/isa/disassembler.h"

namespace tosafuzz::npu_sim::timing {
namespace {

/// A unit bounds a layer if it works for this share of the time.
constexpr double kBusyShare = 0.75;
/// The search for an input's writer goes back this many operations.
constexpr size_t kMostSearched = 2048;
constexpr int64_t kUnwritten = -1;

const FeatureMap* main_input_of(const Work& work) {
  if (!work.blocks.readers.empty()) return &work.blocks.readers.front().map;
  return work.other_input ? &*work.other_input : nullptr;
}

std::string operation_of(const Work& work) {
  std::string text = disassemble(work.command, work.npu->product);
  if (work.blocks.readers.empty() || Code{work.command.code} == Code::kElementwise) return text;
  const auto& [rows, columns, upscale] = work.blocks.readers.front().window;
  text += fmt::format(" {}x{}", rows.kernel, columns.kernel);
  if (rows.stride * columns.stride > 1) text += fmt::format(" stride {}x{}", rows.stride, columns.stride);
  return text;
}

/// Whether `reader` begins within the rows and channels that `writer` has written.
bool begins_in(const FeatureMap& reader, const FeatureMap& writer) {
  const auto& [height, width, depth] = writer.extent;
  const int64_t row =
      writer.bricks ? divide_up(depth, kBrickDepth) * std::max(writer.stride_c, width * kBrickDepth * writer.bytes)
                    : (width - 1) * writer.stride_x + depth * writer.bytes;
  const int64_t top = std::min(height, writer.top_height[0]);
  const auto is_in_tile = [&](int64_t base, int64_t rows) {
    return rows > 0 && reader.bases[0] >= base && reader.bases[0] < base + (rows - 1) * writer.stride_y + row;
  };
  return reader.region == writer.region &&
         (is_in_tile(writer.bases[0], top) || is_in_tile(writer.bases[2], height - top));
}

}  // namespace

Bound Layer::bound() const {
  const auto* const waits = spending.cycles.begin() + static_cast<size_t>(Bound::kInputReads);
  const auto* const busiest = std::max_element(spending.cycles.begin(), waits);
  const auto* const longest = std::max_element(waits, spending.cycles.end());
  return static_cast<Bound>((*busiest >= kBusyShare * cycles || *longest == 0 ? busiest : longest) -
                            spending.cycles.begin());
}

std::vector<Layer> layers_of(std::span<const Span> spans) {
  std::vector<Layer> layers;
  std::vector<std::pair<const FeatureMap*, int64_t>> written;  // With its layer.
  // Operations are of one layer if they are alike, and read the same layer's result.
  std::map<std::tuple<int, std::string, int64_t, int64_t, int64_t, int64_t>, size_t> places;
  Time end = 0;
  for (size_t index = 0; index < spans.size(); ++index) {
    const Span& span = spans[index];
    if (span.is_dma()) continue;
    const Extent& ofm = span.work.blocks.ofm;
    const FeatureMap* input = main_input_of(span.work);
    int64_t source = kUnwritten;
    for (size_t back = 1; input != nullptr && source == kUnwritten && back <= std::min(written.size(), kMostSearched);
         ++back) {
      const auto& [map, layer] = written[written.size() - back];
      if (begins_in(*input, *map)) source = layer;
    }
    const std::string operation = operation_of(span.work);
    const bool sums_channels = !span.work.blocks.readers.empty() && span.work.blocks.readers.front().group_depth > 0;
    // A single pixel has no stripes, and the slices of its channels all read the same place.
    const bool is_pixel = sums_channels && ofm.height * ofm.width == 1 && input->extent.height == 1;
    const auto [place, is_new] =
        places.try_emplace({span.stream, operation, source, ofm.width, sums_channels ? input->extent.depth : 0,
                            is_pixel ? input->bases[0] : 0},
                           layers.size());
    if (is_new) layers.push_back({operation});
    Layer& layer = layers[place->second];
    layer.spans.push_back(index);
    layer.elements += ofm.size();
    layer.cycles += span.end - std::exchange(end, span.end);
    std::ranges::transform(layer.spending.cycles, span.spending.cycles, layer.spending.cycles.begin(), std::plus());
    if (span.output) written.emplace_back(&*span.output, place->second);
  }
  return layers;
}

}  // namespace tosafuzz::npu_sim::timing
