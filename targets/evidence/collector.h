#pragma once

#include <sys/types.h>

#include <map>

#include "targets/evidence/code_trace.h"

namespace tosafuzz::targets {

/// Collects the evidence of compilers that have linked tosafuzz_evidence.c, through memory that it shares with them.
/// Each process has its own memory, so a worker must start its own compilers.
class EvidenceCollector {
 public:
  explicit EvidenceCollector(SourceScope scope);
  EvidenceCollector(const EvidenceCollector&) = delete;
  EvidenceCollector& operator=(const EvidenceCollector&) = delete;
  ~EvidenceCollector() { detach(); }

  const SourceScope& scope() const { return scope_; }
  /// The variables with which a compiler must be started. They also make a sanitizer abort at its first report.
  std::map<std::string, std::string> environment();

  /// Forgets the previous run. Call it before each.
  void begin();
  /// Adds the edges of the run to `trace`, if that is not null.
  void collect(CodeTrace* trace) const;
  /// The same for a run that failed, with its frames and its report.
  void collect_failure(CodeTrace* trace, std::string_view printed);

 private:
  struct Evidence;

  void attach();
  void detach();
  Frames frames_of_crash() const;

  SourceScope scope_;
  pid_t owner_ = -1;
  int file_ = -1;
  Evidence* evidence_ = nullptr;
};

}  // namespace tosafuzz::targets
