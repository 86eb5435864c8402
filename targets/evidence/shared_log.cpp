#include "targets/evidence/shared_log.h"

#include <sys/mman.h>

#include <atomic>
#include <cstring>

namespace tosafuzz::targets {
namespace {

constexpr uint64_t kLogWords = 1 << 22;

uint64_t words_for(uint64_t length) { return 1 + (length + 7) / 8; }

}  // namespace

SharedLog::SharedLog() {
  void* memory =
      mmap(nullptr, 8 * kLogWords, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory != MAP_FAILED) words_ = static_cast<uint64_t*>(memory);
}

SharedLog::~SharedLog() {
  if (words_ != nullptr) munmap(words_, 8 * kLogWords);
}

void SharedLog::add(std::string_view text) {
  if (words_ == nullptr || text.empty()) return;
  const uint64_t at = 1 + std::atomic_ref(words_[0]).fetch_add(words_for(text.size()));
  if (at + words_for(text.size()) >= kLogWords) return;
  std::memcpy(&words_[at + 1], text.data(), text.size());
  std::atomic_ref(words_[at]).store(text.size());
}

std::vector<std::string_view> SharedLog::news() {
  std::vector<std::string_view> texts;
  while (const uint64_t length = words_ != nullptr ? std::atomic_ref(words_[read_]).load() : 0) {
    texts.emplace_back(reinterpret_cast<const char*>(&words_[read_ + 1]), length);
    read_ += words_for(length);
  }
  return texts;
}

}  // namespace tosafuzz::targets
