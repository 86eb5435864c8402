#include "cli/scope.h"

#include <algorithm>

#include "cli/arguments.h"
#include "targets/workers.h"

namespace tosafuzz::cli {
namespace {

constexpr uint64_t kMaxJobs = 512;

tosa::Parts extension_named(std::string_view given) {
  if (given == "all" || given == "none") return given == "all" ? tosa::part::kExtensions : 0;
  const std::string_view name = given.starts_with("tosa-ext-") ? given.substr(9) : given;
  std::string names;
  for (const tosa::PartName& each : tosa::part_names()) {
    if ((each.part & tosa::part::kExtensions) == 0) continue;
    if (each.name == name) return each.part;
    names += fmt::format("{}, ", each.name);
  }
  fail(ErrorKind::kBadInput, "--extensions: '{}' is unknown; the names are {}all and none", given, names);
}

}  // namespace

tosa::Parts scope_of(const Arguments& arguments) {
  const std::string profile = arguments.profile.value_or("int");
  if (profile != "int" && profile != "fp") fail(ErrorKind::kBadInput, "--profile needs int or fp, not '{}'", profile);
  tosa::Parts scope = profile == "fp" ? generators::kFloatScope : generators::kIntegerScope;
  if (arguments.invalid) {
    // A target may take a dynamic operand's value on trust, and inexact rounding adds no rule.
    scope |= tosa::part::kExtensions;
    scope &= ~(tosa::part::kDynamic | tosa::part::kInexactRound);
    if (!arguments.profile) scope |= tosa::part::kProfiles;
  }
  if (!arguments.extensions.empty()) scope &= tosa::part::kProfiles;
  for (const std::string& name : arguments.extensions) scope |= extension_named(name);
  return scope;
}

generators::Support support_of(const Arguments& arguments, tosa::Parts scope) {
  if (arguments.ops.empty()) return generators::support_for(scope);
  std::vector<tosa::Op> ops;
  for (std::string name : arguments.ops) {
    for (char& c : name) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    const std::optional<tosa::Op> op = tosa::op_named(name);
    if (!op) fail(ErrorKind::kBadInput, "--ops: '{}' is not a TOSA 1.0 operator or a shape operator", name);
    ops.push_back(*op);
  }
  return generators::only_operators(ops, scope);
}

int jobs_of(const Arguments& arguments) {
  return arguments.jobs ? static_cast<int>(parse_number("--jobs", *arguments.jobs, 1, kMaxJobs))
                        : targets::available_processors();
}

}  // namespace tosafuzz::cli
