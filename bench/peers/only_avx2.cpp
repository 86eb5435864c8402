// A library to preload, which makes an x86 processor look as if it stopped at AVX2, with no VNNI. XNNPACK has no option
// for that, and asks with CPUID. So this has the kernel trap that instruction, which not every processor can do.

#include <asm/prctl.h>
#include <cpuid.h>
#include <dlfcn.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>

namespace {

using Leaf = std::array<unsigned, 4>;  // EAX, EBX, ECX and EDX.

/// Leaf 7 has the bits of AVX-512, and its second part those of AVX-VNNI.
void hide(unsigned part, Leaf& leaf) {
  constexpr std::array<Leaf, 2> kHidden{{{0, 0xDC230000, 0x5F42, 0x80010C}, {0x30, 0, 0, 0}}};
  for (size_t i = 0; part < kHidden.size() && i < leaf.size(); ++i) leaf[i] &= ~kHidden[part][i];
}

bool trap_cpuid(bool traps) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, traps ? 0 : 1) == 0; }

void answer(int signal, siginfo_t* /*details*/, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (std::memcmp(reinterpret_cast<const void*>(registers[REG_RIP]), "\x0F\xA2", 2) != 0) {
    static_cast<void>(std::signal(signal, SIG_DFL));
    return;
  }
  const auto number = static_cast<unsigned>(registers[REG_RAX]), part = static_cast<unsigned>(registers[REG_RCX]);
  Leaf leaf{};
  trap_cpuid(false);
  __cpuid_count(number, part, leaf[0], leaf[1], leaf[2], leaf[3]);
  trap_cpuid(true);
  if (number == 7) hide(part, leaf);
  registers[REG_RAX] = leaf[0];
  registers[REG_RBX] = leaf[1];
  registers[REG_RCX] = leaf[2];
  registers[REG_RDX] = leaf[3];
  registers[REG_RIP] += 2;
}

[[gnu::constructor]] void start() {
  struct sigaction action{};
  action.sa_sigaction = answer;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  if (trap_cpuid(true)) return;
  std::perror("cannot hide AVX-512: this machine does not trap CPUID");
  _exit(2);
}

}  // namespace

/// tosafuzz asks glibc, which has asked the processor before this library was loaded. Each entry has the features that
/// are present, and then those that are usable. <bits/platform/x86.h> numbers the entries.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const void* __x86_get_cpuid_feature_leaf(unsigned index) {
  using Entry = std::array<Leaf, 2>;
  const auto real = reinterpret_cast<const Entry* (*)(unsigned)>(dlsym(RTLD_NEXT, "__x86_get_cpuid_feature_leaf"));
  if (index != 1 && index != 6) return real(index);
  static thread_local Entry entry;
  entry = *real(index);
  for (Leaf& leaf : entry) hide(index == 1 ? 0 : 1, leaf);
  return &entry;
}
