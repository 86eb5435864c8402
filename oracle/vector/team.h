#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace tosafuzz::oracle::vector {

/// The calling thread and its helpers, which start when they are first needed.
class Team {
 public:
  explicit Team(int size);
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  int size() const { return size_; }

  /// Calls work(part, member) once for each part, and waits. `work` must not throw.
  using Work = std::function<void(int64_t part, int member)>;
  void share(int64_t parts, const Work& work);

 private:
  struct Helpers;

  int size_;
  std::unique_ptr<Helpers> helpers_;
};

}  // namespace tosafuzz::oracle::vector
