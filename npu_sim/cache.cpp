#include "npu_sim/cache.h"

#include <algorithm>

namespace tosafuzz::npu_sim {

WeightsPtr Cache::weights(std::span<const ByteView> streams, const Format& format,
                          const std::function<WeightsPtr()>& decode) {
  // Compressed weights differ early, so their beginning makes a good key.
  constexpr size_t kHashedBytes = 256;
  size_t key = 0;
  for (const ByteView stream : streams) {
    key = 31 * key + stream.size() + std::hash<std::string_view>()(as_text(stream).substr(0, kHashedBytes));
  }
  const auto is_same = [](ByteView a, ByteView b) { return as_text(a) == as_text(b); };
  for (auto [at, end] = known_.equal_range(key); at != end; ++at) {
    const Known& known = at->second;
    if (known.format == format && std::ranges::equal(known.streams, streams, is_same)) return known.weights;
  }
  ++decodings_;
  WeightsPtr decoded = decode();
  // The values, and their layouts for the kernels.
  int64_t size = 5 * std::ssize(decoded->values);
  for (const ByteView stream : streams) size += std::ssize(stream);
  if (bytes_ + size <= kMostBytes) {
    bytes_ += size;
    Known& known = known_.emplace(key, Known{{}, format, decoded})->second;
    for (const ByteView stream : streams) known.streams.emplace_back(stream.begin(), stream.end());
  }
  return decoded;
}

}  // namespace tosafuzz::npu_sim
