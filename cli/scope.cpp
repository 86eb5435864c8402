#include "cli/scope.h"

#include <charconv>

#include "cli/arguments.h"
#include "targets/runtime/costs.h"
#include "targets/workers.h"

namespace tosafuzz::cli {
namespace {

constexpr uint64_t kMaxJobs = 512;

}  // namespace

tosa::Parts scope_of(const Arguments& arguments) {
  return generators::scope_named(arguments.profile, arguments.extensions, arguments.invalid);
}

int jobs_of(const Arguments& arguments) {
  return arguments.jobs ? static_cast<int>(parse_number("--jobs", *arguments.jobs, 1, kMaxJobs))
                        : targets::available_processors();
}

double growth_factor_of(const Arguments& arguments) {
  if (!arguments.max_growth) return targets::Allowed().factor;
  std::string_view text = *arguments.max_growth;
  if (text.ends_with('%')) text.remove_suffix(1);
  double percent = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), percent);
  if (error != std::errc() || end != text.end() || !(percent >= 0)) {
    fail(ErrorKind::kBadInput, "--max-growth needs a percentage, such as 5 or 2.5, not '{}'", *arguments.max_growth);
  }
  return 1 + percent / 100;
}

}  // namespace tosafuzz::cli
