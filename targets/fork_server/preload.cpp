// A library that turns a program into a fork server. It is preloaded, and takes over when the program opens its input:
// by then the program has loaded its libraries and registered its passes, which is most of the time of a small run.
// fork_server.h has the other side. Only the C library is used here.
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "protocol.h"

namespace {

using Descriptors = std::array<int, 2>;  // The run's socket and its log.

bool receive(Descriptors& descriptors, std::array<char, PATH_MAX>& folder) {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Descriptors))> control{};
  iovec text{folder.data(), folder.size()};
  msghdr message{.msg_iov = &text, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  if (recvmsg(STDIN_FILENO, &message, MSG_WAITALL) != PATH_MAX || CMSG_FIRSTHDR(&message) == nullptr) return false;
  std::memcpy(descriptors.data(), CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof descriptors);
  return true;
}

/// Returns once for each request, in a new process.
void serve() {
  unsetenv("LD_PRELOAD");  // NOLINT(concurrency-mt-unsafe): a program with threads could not be forked.
  Descriptors descriptors{};
  std::array<char, PATH_MAX> folder{};
  // The first answer only says that the server is ready. Each later one is the id of a process.
  int64_t answer = 0;
  while (write(STDIN_FILENO, &answer, sizeof answer) == sizeof answer && receive(descriptors, folder)) {
    // The new process is tosafuzz's own child, so tosafuzz waits for it and kills it as it does any other.
    answer = syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);
    if (answer == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      dup2(descriptors[0], STDIN_FILENO);
      dup2(descriptors[1], STDOUT_FILENO);
      dup2(descriptors[1], STDERR_FILENO);
    }
    for (const int descriptor : descriptors) close(descriptor);
    if (answer != 0) continue;
    if (chdir(folder.data()) != 0) _exit(127);
    setenv("TMPDIR", folder.data(), 1);  // NOLINT(concurrency-mt-unsafe)
    // Running the destructors of a compiler's static objects would take as long as a small compilation.
    on_exit([](int status, void*) { _exit(status); }, nullptr);
    return;
  }
  _exit(0);
}

}  // namespace

extern "C" int open(const char* path, int flags, int mode) {
  static bool has_served = false;
  if (!has_served && std::strcmp(path, tosafuzz::targets::kServedInput) == 0) {
    has_served = true;
    serve();
  }
  constexpr int kWorkingFolder = -100;  // AT_FDCWD. Its header would declare open() with another signature.
  return static_cast<int>(syscall(SYS_openat, kWorkingFolder, path, flags, mode));
}

extern "C" int open64(const char* path, int flags, int mode) { return open(path, flags, mode); }
