#include "tosa/storage.h"

#include <new>
#include <vector>

#include "formats/allocator.h"

namespace tosafuzz::tosa {
namespace {

#ifdef TOSAFUZZ_SANITIZE
constexpr bool kReusesBlocks = false;  // The sanitizer must see where each tensor ends, and when.
#else
constexpr bool kReusesBlocks = true;
#endif
constexpr int64_t kSmallestBlock = 4096;
constexpr int64_t kMostKeptBytes = int64_t{16} << 20;
constexpr size_t kMostKeptBlocks = 16;
constexpr std::align_val_t kCacheLine{64};

struct Block {
  void* memory;
  int64_t bytes;
};

/// A tensor may outlive its thread's spare blocks, as a static one does.
thread_local bool spares_have_ended = false;

class Spares {
 public:
  Spares() { blocks_.reserve(kMostKeptBlocks + 1); }
  Spares(const Spares&) = delete;
  Spares& operator=(const Spares&) = delete;
  ~Spares() {
    spares_have_ended = true;
    while (!blocks_.empty()) drop_oldest();
  }

  /// The newest block that fits is the likeliest to be in the cache.
  Block take(int64_t bytes) {
    for (auto at = blocks_.end(); at != blocks_.begin();) {
      const Block block = *--at;
      if (block.bytes < bytes || block.bytes > 2 * bytes) continue;
      blocks_.erase(at);
      bytes_ -= block.bytes;
      return block;
    }
    void* const memory = ::operator new(bytes, kCacheLine);
    formats::fault_in(memory, bytes);
    return {memory, bytes};
  }

  void keep(Block block) {
    blocks_.push_back(block);
    bytes_ += block.bytes;
    while (bytes_ > kMostKeptBytes || blocks_.size() > kMostKeptBlocks) drop_oldest();
  }

 private:
  void drop_oldest() {
    ::operator delete(blocks_.front().memory, kCacheLine);
    bytes_ -= blocks_.front().bytes;
    blocks_.erase(blocks_.begin());
  }

  std::vector<Block> blocks_;
  int64_t bytes_ = 0;
};

thread_local Spares spares;

}  // namespace

std::shared_ptr<void> allocate_elements(int64_t bytes) {
  if (!kReusesBlocks || spares_have_ended) {
    return {::operator new(bytes), [](void* memory) { ::operator delete(memory); }};
  }
  if (bytes < kSmallestBlock) return std::make_shared_for_overwrite<int64_t[]>(bytes / sizeof(int64_t) + 1);
  const Block block = spares.take(bytes);
  return {block.memory,
          [block](void* memory) { spares_have_ended ? ::operator delete(memory, kCacheLine) : spares.keep(block); }};
}

}  // namespace tosafuzz::tosa
