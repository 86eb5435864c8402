#pragma once

#include <functional>
#include <optional>

#include "bench/plan.h"
#include "bench/timer.h"
#include "formats/bytes.h"
#include "formats/error.h"
#include "reports/benchmarks.h"

namespace tosafuzz::bench {

/// For a peer or a file that is not there. What needs it is skipped.
inline constexpr Cause kMissing{ErrorKind::kBadInput, "missing"};
/// For a result that is wrong, so that its time means nothing.
inline constexpr Cause kWrongResult{ErrorKind::kInternal, "wrong result"};

/// How much doing something once is.
struct Amount {
  double value = 0;
  std::string unit;
};

struct Goal {
  std::optional<double> at_least, at_most;
};

/// One pass over all that a plan wants, and its results.
class Round {
 public:
  /// Describes the machine.
  explicit Round(Plan round_plan);

  /// Calls `body` if the plan wants `name`. If that throws kMissing, `name` is listed as skipped.
  void measure(const std::string& name, const std::function<void()>& body);

  struct Peer {
    std::string name;
    Contender contender;
  };
  /// Has ours and the peers take turns, and stores the timings `name` and `name`/PEER. Gives their seconds, ours first.
  std::vector<double> race(const std::string& name, const Amount& amount, const Contender& ours,
                           const std::vector<Peer>& peers);
  void add_timing(const std::string& name, const Amount& amount, double seconds, bool is_peer = false);
  void add_comparison(const std::string& name, double value, const std::string& meaning, const Goal& goal = {});
  /// A cost, of which less is better.
  void add_count(const std::string& name, int64_t value);

  /// What `make` gave in the first round that asked for this file name.
  Bytes kept(const std::string& file, const std::function<Bytes()>& make) const;

  const Plan plan;
  reports::BenchRun results;
};

}  // namespace tosafuzz::bench
