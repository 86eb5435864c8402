#include "generators/scope.h"

#include "formats/error.h"

namespace tosafuzz::generators {
namespace {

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

tosa::Parts scope_named(const std::optional<std::string>& given, std::span<const std::string> extensions,
                        bool invalid) {
  const std::string profile = given.value_or("int");
  if (profile != "int" && profile != "fp") fail(ErrorKind::kBadInput, "--profile needs int or fp, not '{}'", profile);
  tosa::Parts scope = profile == "fp" ? kFloatScope : kIntegerScope;
  if (invalid) {
    // A target may take a dynamic operand's value on trust, and inexact rounding adds no rule.
    scope |= tosa::part::kExtensions;
    scope &= ~(tosa::part::kDynamic | tosa::part::kInexactRound);
    if (!given) scope |= tosa::part::kProfiles;
  }
  if (!extensions.empty()) scope &= tosa::part::kProfiles;
  for (const std::string& name : extensions) scope |= extension_named(name);
  // The draft's rules are still changing.
  return invalid ? scope & ~tosa::part::kDraftTensors : scope;
}

Support support_named(std::span<const std::string> operators, tosa::Parts scope) {
  if (operators.empty()) return support_for(scope);
  std::vector<tosa::Op> ops;
  for (std::string name : operators) {
    for (char& c : name) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    const std::optional<tosa::Op> op = tosa::op_named(name);
    if (!op) {
      fail(ErrorKind::kBadInput, "--ops: '{}' is not a TOSA 1.0 operator, nor one of the 1.1 draft that is known here",
           name);
    }
    ops.push_back(*op);
  }
  return only_operators(ops, scope);
}

}  // namespace tosafuzz::generators
