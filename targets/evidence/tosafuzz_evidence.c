// Link this file into a compiler that is built with -gdwarf-4 -fsanitize-coverage=trace-pc, and tosafuzz learns which
// code each graph runs and where the compiler crashes. It compiles as C or C++, with GCC 12 or later or with Clang. It
// does nothing unless tosafuzz starts the program. tosafuzz's docs/instrumented.md describes its use.

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __clang__
#define UNTRACED __attribute__((no_sanitize("coverage", "address", "undefined")))
#else
#define UNTRACED __attribute__((no_sanitize_coverage, no_sanitize("address", "undefined")))
#endif

enum { kLayout = 1, kMostFrames = 256, kMostEdges = 1 << 22, kMostCode = 1 << 29 };

// The memory that tosafuzz shares with the program, so it outlives a crash. Addresses are those of the ELF file.
struct Evidence {
  uint32_t layout;
  uint32_t sanitizers;  // 1 for AddressSanitizer, and 2 for UndefinedBehaviorSanitizer.
  uint32_t edge_count;
  uint32_t frame_count;
  char module[4096];
  uint32_t frames[kMostFrames];
  uint32_t edges[kMostEdges];   // The return address of each call below, in the order of first execution.
  uint8_t seen[kMostCode / 4];  // No call instruction is shorter than four bytes.
};

static struct Evidence* evidence;
static uintptr_t load_address;
static uintptr_t code_size;  // Zero until `evidence` is mapped.

#ifdef __cplusplus
extern "C" {
#endif
__attribute__((visibility("hidden"))) void __sanitizer_cov_trace_pc(void);
__attribute__((weak, visibility("default"))) void __asan_init(void);
__attribute__((weak, visibility("default"))) void __ubsan_handle_add_overflow(void*, void*, void*);
#ifdef __cplusplus
}
#endif

UNTRACED void __sanitizer_cov_trace_pc(void) {
  const uintptr_t address = (uintptr_t)__builtin_return_address(0) - load_address;
  if (address >= code_size || __builtin_expect(evidence->seen[address / 4], 1)) return;
  evidence->seen[address / 4] = 1;
  const uint32_t index = __atomic_fetch_add(&evidence->edge_count, 1, __ATOMIC_RELAXED);
  if (index < kMostEdges) evidence->edges[index] = (uint32_t)address;
}

UNTRACED static void record_frames(int signal_number) {
  void* stack[kMostFrames];
  const int depth = backtrace(stack, kMostFrames);
  uint32_t count = 0;
  // The first entries are this function and the kernel's return from it. The next is the instruction that failed, and
  // the others are return addresses, which lie just after their call.
  for (int i = 2; i < depth; ++i) {
    const uintptr_t address = (uintptr_t)stack[i] - load_address - (i > 2);
    if (address < code_size) evidence->frames[count++] = (uint32_t)address;
  }
  if (evidence->frame_count == 0) evidence->frame_count = count;
  (void)raise(signal_number);
}

// Finds the program or library that this file is linked into.
UNTRACED static int find_module(struct dl_phdr_info* module, size_t size, void* path) {
  (void)size;
  for (int i = 0; i < module->dlpi_phnum; ++i) {
    const ElfW(Phdr)* segment = &module->dlpi_phdr[i];
    if ((uintptr_t)&find_module - module->dlpi_addr - segment->p_vaddr >= segment->p_memsz) continue;
    if (!realpath(module->dlpi_name[0] ? module->dlpi_name : "/proc/self/exe", (char*)path)) return -1;
    load_address = module->dlpi_addr;
    return segment->p_vaddr + segment->p_memsz < kMostCode ? (int)(segment->p_vaddr + segment->p_memsz) : -1;
  }
  return 0;
}

UNTRACED __attribute__((constructor(101))) static void attach(void) {
  static char path[sizeof evidence->module];
  static char signal_stack[1 << 17];
  const char* name = getenv("TOSAFUZZ_EVIDENCE");
  const int file = name ? open(name, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return;
  void* memory = ftruncate(file, sizeof *evidence) == 0
                     ? mmap(NULL, sizeof *evidence, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  const int size = dl_iterate_phdr(find_module, path);
  if (memory == MAP_FAILED || size <= 0) return;
  evidence = (struct Evidence*)memory;
  // If a command runs several programs that have this file, the first one gives the evidence.
  if (evidence->layout != kLayout || (evidence->module[0] && strcmp(evidence->module, path) != 0)) return;
  memcpy(evidence->module, path, sizeof path);
  evidence->sanitizers = (__asan_init ? 1 : 0) | (__ubsan_handle_add_overflow ? 2 : 0);
  code_size = (uintptr_t)size;

  void* unused = NULL;
  backtrace(&unused, 1);  // The first call loads a library, which a signal handler must not do.
  stack_t stack;
  memset(&stack, 0, sizeof stack);
  stack.ss_sp = signal_stack;
  stack.ss_size = sizeof signal_stack;
  sigaltstack(&stack, NULL);
  struct sigaction action;
  memset(&action, 0, sizeof action);
  action.sa_handler = record_frames;
  action.sa_flags = (int)(SA_ONSTACK | SA_RESETHAND);
  const int signals[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
  for (size_t i = 0; i < sizeof signals / sizeof *signals; ++i) sigaction(signals[i], &action, NULL);
}
