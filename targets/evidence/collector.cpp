#include "targets/evidence/collector.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <system_error>

#include "formats/error.h"
#include "targets/evidence/crash_reports.h"
#include "targets/evidence/symbols.h"
#include "targets/workers.h"

namespace tosafuzz::targets {

/// The layout of tosafuzz_evidence.c. Users have linked that file into their programs, so it must not change.
struct EvidenceCollector::Evidence {
  static constexpr uint32_t kLayout = 1;

  uint32_t layout;
  uint32_t sanitizers;
  uint32_t edge_count;
  uint32_t frame_count;
  std::array<char, 4096> module;
  std::array<uint32_t, 256> frames;
  std::array<Edge, 1 << 22> edges;
  std::array<uint8_t, 1 << 27> seen;

  std::span<const Edge> reached() const { return std::span(edges).first(std::min<size_t>(edge_count, edges.size())); }
  std::string module_path() const { return {module.data(), strnlen(module.data(), module.size())}; }
};

namespace {

constexpr size_t kMostFrames = 12;
constexpr uint32_t kOverflowDepth = 200;

/// A stack overflows wherever it happens to end, so only one turn of the recursion is kept, from its first line on.
void keep_recursion(Frames& frames) {
  const auto place_of = [](const Frame& frame) { return std::pair(frame.file, frame.line); };
  const auto deep = frames.begin() + std::ssize(frames) / 2;
  const auto first = std::ranges::min_element(deep, deep + std::ssize(frames) / 4, {}, place_of);
  const auto again =
      first == frames.end() ? first : std::ranges::find(first + 1, frames.end(), place_of(*first), place_of);
  if (again != frames.end()) frames = Frames(first, again);
}

/// Puts the user's own options last, where they win.
std::string with_users_options(const char* variable, std::string_view options) {
  const char* given = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): there is one thread.
  return fmt::format("{}:{}", options, given != nullptr ? given : "");
}

}  // namespace

EvidenceCollector::EvidenceCollector(SourceScope scope) : scope_(std::move(scope)) { share_places(); }

void EvidenceCollector::attach() {
  if (owner_ == getpid()) return;
  detach();
  file_ = memfd_create("tosafuzz-evidence", MFD_CLOEXEC);
  // An instrumented compiler extends the file, so that all others run under any limit on the size of files.
  void* memory = ftruncate(file_, offsetof(Evidence, edges)) == 0
                     ? mmap(nullptr, sizeof(Evidence), PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0)
                     : MAP_FAILED;
  if (memory == MAP_FAILED) {
    const std::string message = "cannot share memory with the compiler: " + std::generic_category().message(errno);
    report_machine_trouble(message);
    fail({ErrorKind::kUnsupported, "memory cannot be shared"}, "{}", message);
  }
  evidence_ = static_cast<Evidence*>(memory);
  evidence_->layout = Evidence::kLayout;
  owner_ = getpid();
}

void EvidenceCollector::detach() {
  if (evidence_ != nullptr) munmap(std::exchange(evidence_, nullptr), sizeof(Evidence));
  if (file_ >= 0) close(std::exchange(file_, -1));
}

std::map<std::string, std::string> EvidenceCollector::environment() {
  attach();
  return {{"TOSAFUZZ_EVIDENCE", fmt::format("/proc/{}/fd/{}", owner_, file_)},
          {"ASAN_OPTIONS", with_users_options("ASAN_OPTIONS",
                                              "abort_on_error=1:detect_leaks=0:symbolize=0:print_legend=0:"
                                              "max_allocation_size_mb=4096:hard_rss_limit_mb=4096")},
          {"UBSAN_OPTIONS", with_users_options("UBSAN_OPTIONS", "abort_on_error=1:halt_on_error=1:symbolize=0")}};
}

void EvidenceCollector::begin() {
  attach();
  for (const Edge edge : evidence_->reached()) evidence_->seen.at(edge / 4 % evidence_->seen.size()) = 0;
  evidence_->edge_count = evidence_->frame_count = 0;
}

void EvidenceCollector::collect(CodeTrace* trace) const {
  if (trace == nullptr || evidence_->module.front() == '\0') return;
  trace->module = evidence_->module_path();
  trace->edges.assign(evidence_->reached().begin(), evidence_->reached().end());
  trace->checks = {std::string(kAssertion)};
  if ((evidence_->sanitizers & 1) != 0) trace->checks.emplace_back(kAddressSanitizer);
  if ((evidence_->sanitizers & 2) != 0) trace->checks.emplace_back(kUndefinedSanitizer);
}

Frames EvidenceCollector::frames_of_crash() const {
  const auto stack = std::span(evidence_->frames).first(std::min<size_t>(evidence_->frame_count, 256));
  const Result<std::vector<Frames>> found = attempt([&] { return places_of(evidence_->module_path(), scope_, stack); });
  if (!found) {
    report_machine_trouble(found.error().message());
    return {};
  }
  Frames frames;
  for (const Frames& inlined : *found) frames.insert(frames.end(), inlined.begin(), inlined.end());
  return frames;
}

void EvidenceCollector::collect_failure(CodeTrace* trace, std::string_view printed) {
  if (trace == nullptr) return;
  collect(trace);
  trace->has_crashed = evidence_->frame_count > 0;
  if (trace->has_crashed) read_report(printed, *trace);
  trace->frames = trace->has_crashed ? frames_of_crash() : python_frames(printed);
  if (evidence_->frame_count >= kOverflowDepth && trace->caught_by.empty()) keep_recursion(trace->frames);
  trace->frames.resize(std::min(trace->frames.size(), kMostFrames));
}

}  // namespace tosafuzz::targets
