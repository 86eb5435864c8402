#include "oracle/vector/team.h"

#include <algorithm>
#include <atomic>
#include <barrier>
#include <system_error>
#include <thread>
#include <vector>

namespace tosafuzz::oracle::vector {

struct Team::Helpers {
  explicit Helpers(int size) : gate(size) {
    threads.reserve(size);
    for (int member = 1; member < size; ++member) {
      try {
        threads.emplace_back([this, member] {
          while (take_parts(member)) {
          }
        });
      } catch (const std::system_error&) {
        gate.arrive_and_drop();  // The others take its parts.
      }
    }
  }

  /// Returns false when the team has ended.
  bool take_parts(int member) {
    gate.arrive_and_wait();
    if (work == nullptr) return false;
    for (int64_t part = next++; part < parts; part = next++) (*work)(part, member);
    gate.arrive_and_wait();
    return true;
  }

  std::barrier<> gate;
  const Work* work = nullptr;
  int64_t parts = 0;
  std::atomic<int64_t> next = 0;
  std::vector<std::jthread> threads;
};

Team::Team(int size) : size_(std::clamp(size, 1, 256)) {}

Team::~Team() {
  if (!helpers_) return;
  helpers_->work = nullptr;
  helpers_->take_parts(0);
}

void Team::share(int64_t parts, const Work& work) {
  if (size_ == 1 || parts == 1) {
    for (int64_t part = 0; part < parts; ++part) work(part, 0);
    return;
  }
  if (!helpers_) helpers_ = std::make_unique<Helpers>(size_);
  helpers_->work = &work;
  helpers_->parts = parts;
  helpers_->next = 0;
  helpers_->take_parts(0);
}

}  // namespace tosafuzz::oracle::vector
