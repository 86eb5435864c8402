#include "cli/tests/program.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tosafuzz::test {

Finished run_in(const TempFolder& folder, const std::string& arguments, const std::string& before) {
  const std::string command = fmt::format("cd '{}' || exit 99; {} '{}' {} >.out 2>.err", folder.path().string(), before,
                                          TOSAFUZZ_PROGRAM, arguments);
  const pid_t shell = fork();
  if (shell == 0) {
    execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
    _exit(127);
  }
  int status = 0;
  rusage used{};
  const bool has_exited = shell > 0 && wait4(shell, &status, 0, &used) == shell && WIFEXITED(status);
  return {has_exited ? WEXITSTATUS(status) : -1, read_text(folder / ".out"), read_text(folder / ".err"),
          used.ru_maxrss * 1024};
}

}  // namespace tosafuzz::test
