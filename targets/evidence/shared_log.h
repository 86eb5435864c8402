#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace tosafuzz::targets {

/// A list of texts that a process shares with all that it forks later. Any of them may add one. A text may get lost,
/// as when the log is full or a writer is killed, so the log serves only as a cache.
class SharedLog {
 public:
  SharedLog();
  SharedLog(const SharedLog&) = delete;
  SharedLog& operator=(const SharedLog&) = delete;
  ~SharedLog();

  void add(std::string_view text);
  /// The texts that have been added since this process last asked.
  std::vector<std::string_view> news();

 private:
  /// The first word counts those in use. Each text has its length in one word, which is written last.
  uint64_t* words_ = nullptr;
  uint64_t read_ = 1;
};

}  // namespace tosafuzz::targets
