#include "cli/commands.h"
#include "kernels/instruction_sets.h"
#include "targets/external_tool.h"

namespace tosafuzz::cli {

Report doctor_command(const Arguments& /*arguments*/) {
  const int processors = targets::available_processors();
  Report report{
      .text = fmt::format("tosafuzz {}, with {} on {} processors\n", TOSAFUZZ_VERSION, kernels::instruction_set(),
                          processors),
      .json = {
          {"version", TOSAFUZZ_VERSION}, {"instruction_set", kernels::instruction_set()}, {"processors", processors}}};
  for (const std::string_view name : targets::external_tool_names()) {
    nlohmann::json& entry = report.json["peers"][std::string(name)];
    const Result<targets::TargetPtr> target =
        attempt([&] { return targets::smoke_tested(targets::make_target(name)); });
    entry["found"] = target.has_value();
    if (target) {
      const std::string version = (*target)->version();
      entry["version"] = version;
      report.text += fmt::format("  {:9} found, {}\n", name,
                                 version.empty() ? "of an unknown version" : "version " + printable(version));
    } else {
      std::string_view problem = target.error().message();
      if (const std::string place = fmt::format("target {}: ", name); problem.starts_with(place)) {
        problem.remove_prefix(place.size());
      }
      entry["problem"] = problem;
      report.text += fmt::format("  {:9} {}\n", name, printable(problem));
    }
  }
  report.text += "Each peer is needed only for the target of its name. The default target, builtin, needs none.\n";
  return report;
}

}  // namespace tosafuzz::cli
