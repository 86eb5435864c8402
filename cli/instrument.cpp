// The instrument command: a build of Vela that shows what it does.

#include "targets/vela/instrument.h"

#include "cli/commands.h"
#include "cli/scope.h"
#include "targets/external_tool.h"
#include "triage/finding.h"

namespace tosafuzz::cli {

Report instrument_command(const Arguments& arguments) {
  const std::filesystem::path program = targets::vela::instrument(
      {arguments.path, arguments.out.value_or(""), jobs_of(arguments), !arguments.no_sanitizers});
  const targets::TargetPtr target =
      targets::smoke_tested(targets::make_target("vela:" + targets::pair_text("path", program.string())));
  return {.text = fmt::format("Vela {} is built. To fuzz it:\n  {}\n", printable(target->version()),
                              printable(fmt::format("{} fuzz --target {}", triage::shell_word(arguments.program),
                                                    triage::shell_word(target->name())))),
          .json = {{"program", program.string()}, {"version", target->version()}, {"target", target->name()}}};
}

}  // namespace tosafuzz::cli
