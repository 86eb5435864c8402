#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>

namespace tosafuzz::cli {

/// A line on standard error that is written over and over, if that is a terminal.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (on_terminal_) static_cast<void>(std::fputs("\r\x1b[K", stderr));
  }

  template <class... Args>
  void update(fmt::format_string<Args...> format, Args&&... args) {
    if (!on_terminal_ || Clock::now() < next_) return;
    next_ = Clock::now() + std::chrono::milliseconds(200);
    fmt::print(stderr, "\r{}\x1b[K", fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  using Clock = std::chrono::steady_clock;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  Clock::time_point next_;
};

}  // namespace tosafuzz::cli
