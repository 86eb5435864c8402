#include <cstdio>

#include "cli/command_line.h"
#include "targets/process.h"

int main(int argc, char** argv) {
  using namespace tosafuzz;  // NOLINT(google-build-using-namespace)
  try {
    // Not /proc/self/exe: the Python package starts this program under the name of its own script.
    const std::string program = targets::find_program(argc > 0 ? argv[0] : "").value_or("tosafuzz");
    const cli::Answer answer = cli::execute(program, {argv + std::min(argc, 1), argv + argc});
    print(answer.report, answer.wants_json);
    return static_cast<int>(answer.report.status);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "tosafuzz: %s\n", error.what()));
    return static_cast<int>(cli::ExitStatus::kBadInput);
  }
}
