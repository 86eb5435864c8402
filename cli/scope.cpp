#include "cli/scope.h"

#include "cli/arguments.h"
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

}  // namespace tosafuzz::cli
