#include "npu_sim/containers/delegate.h"

#include <map>

#include "formats/limits.h"
#include "npu_sim/containers/container.h"

namespace tosafuzz::npu_sim {
namespace {

/// A block's header has a name of 16 bytes, a length of 4, a byte that marks an external block, and padding.
constexpr size_t kBlockHeader = 32;
/// The application provides the fast scratch, and the file does not say how large it is.
constexpr int64_t kAssumedFastScratch = int64_t{4} << 20;

/// A count, and then for each tensor its shape, element size, offset and region. A shape has 6 sizes, or 4 before
/// ExecuTorch 1.0.
std::vector<ArenaTensor> delegate_tensors(ByteView block, std::string_view role) {
  const size_t count = block.size() >= 4 ? load<uint32_t>(block.data()) : SIZE_MAX;
  const size_t rank = count > 0 && count < block.size() && block.size() == 4 + count * 28 ? 4 : 6;
  if (count > block.size() || block.size() != 4 + count * 4 * (rank + 3)) {
    fail(ErrorKind::kBadInput, "the delegate's list of {}s is damaged", role);
  }
  std::vector<ArenaTensor> tensors;
  for (size_t i = 0; i < count; ++i) {
    const auto word = [&](size_t k) { return load<int32_t>(&block[4 * (1 + i * (rank + 3) + k)]); };
    // The runtime puts every tensor into the scratch, whatever region the list names.
    ArenaTensor& tensor =
        tensors.emplace_back(fmt::format("{}{}", role, i), NumberType{'i', word(rank)}, Shape(), word(rank + 1));
    for (size_t k = 0; k < rank; ++k) tensor.shape.push_back(word(k) == 0 ? 1 : word(k));
    if (tensor.type.size < 1 || tensor.type.size > 8 || tensor.bytes() == 0) {
      fail(ErrorKind::kBadInput, "the delegate's {} {} has an impossible element size or shape", role, i);
    }
    check_limit(formats::Limit::kTensor, tensor.bytes(), ErrorKind::kBadInput, tensor.name + " is larger");
  }
  return tensors;
}

}  // namespace

CompiledModel read_delegate(ByteView data, const std::function<ByteView(std::string_view)>& named_data) {
  std::map<std::string_view, ByteView> blocks;
  while (!blocks.contains("vela_end_stream")) {
    const size_t size = data.size() >= kBlockHeader ? load<uint32_t>(&data[16]) : 0;
    if (data.size() < kBlockHeader + size) fail(ErrorKind::kBadInput, "the delegate's data is cut short");
    const std::string_view name = as_text(data.first(16));
    const ByteView own = data.subspan(kBlockHeader, size);
    blocks[name.substr(0, name.find('\0'))] = data[20] != 0 ? named_data(as_text(own)) : own;
    data = data.subspan(std::min<size_t>(kBlockHeader + round_up(static_cast<int64_t>(size), 16), data.size()));
  }
  const auto block = [&](std::string_view name) {
    if (!blocks.contains(name)) fail(ErrorKind::kBadInput, "the delegate's data lacks the block {}", name);
    return blocks.at(name);
  };
  // Before ExecuTorch 0.7, the file held the scratch itself.
  const bool holds_scratch = blocks.contains("scratch_data");
  if (!holds_scratch && block("scratch_size").size() != 4) {
    fail(ErrorKind::kBadInput, "the delegate's scratch size is damaged");
  }
  return {
      .payload = {block("cmd_data").begin(), block("cmd_data").end()},
      .constants = {block("weight_data").begin(), block("weight_data").end()},
      .scratch_size = holds_scratch ? std::ssize(block("scratch_data")) : load<uint32_t>(block("scratch_size").data()),
      .fast_scratch_size = names_region(block("cmd_data"), kFastScratchRegion) ? kAssumedFastScratch : 0,
      .inputs = delegate_tensors(block("inputs"), "input"),
      .outputs = delegate_tensors(block("outputs"), "output"),
      .has_own_scratch = true};
}

}  // namespace tosafuzz::npu_sim
