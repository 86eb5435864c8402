// The few functions that Highway's headers need from its library. That library is not linked, since loading it
// calibrates a timer for 3 ms, which is longer than most commands take.

#include "kernels/instruction_sets.h"

#include <hwy/targets.h>

#if HWY_ARCH_ARM_A64
#include <sys/auxv.h>
#endif

namespace {

int64_t sets_for_test = 0;

/// Each set needs the features that hwy/ops/set_macros-inl.h compiles it with.
int64_t sets_of_processor() {
  int64_t sets = HWY_STATIC_TARGET | HWY_EMU128 | HWY_SCALAR;
#if HWY_ARCH_X86
#define TOSAFUZZ_HAS(feature) (__builtin_cpu_supports(feature) != 0)
  __builtin_cpu_init();
  if (!TOSAFUZZ_HAS("sse4.2") || !TOSAFUZZ_HAS("pclmul") || !TOSAFUZZ_HAS("aes")) return sets;
  sets |= HWY_SSE4;
  if (!TOSAFUZZ_HAS("avx2") || !TOSAFUZZ_HAS("bmi2") || !TOSAFUZZ_HAS("fma") || !TOSAFUZZ_HAS("f16c")) return sets;
  sets |= HWY_AVX2;
  if (!TOSAFUZZ_HAS("avx512vl") || !TOSAFUZZ_HAS("avx512dq") || !TOSAFUZZ_HAS("avx512bw")) return sets;
  sets |= HWY_AVX3;
  if (TOSAFUZZ_HAS("avx512vnni") && TOSAFUZZ_HAS("avx512vbmi") && TOSAFUZZ_HAS("avx512vbmi2") &&
      TOSAFUZZ_HAS("avx512bitalg") && TOSAFUZZ_HAS("avx512vpopcntdq") && TOSAFUZZ_HAS("vpclmulqdq") &&
      TOSAFUZZ_HAS("vaes") && TOSAFUZZ_HAS("gfni")) {
    sets |= HWY_AVX3_DL;
  }
#undef TOSAFUZZ_HAS
#elif HWY_ARCH_ARM_A64
  sets |= HWY_NEON;
#endif
  return sets;
}

/// Better sets have lower bits.
int64_t best_set() {
  const int64_t sets = hwy::SupportedTargets() & HWY_TARGETS;
  return sets & -sets;
}

}  // namespace

namespace hwy {

ChosenTarget& GetChosenTarget() {
  static ChosenTarget chosen;
  return chosen;
}

int64_t SupportedTargets() {
  static const int64_t of_processor = sets_of_processor();
  return sets_for_test != 0 ? sets_for_test : of_processor;
}

void SetSupportedTargetsForTest(int64_t targets) {
  sets_for_test = targets;
  GetChosenTarget().DeInit();
}

void Abort(const char* /*file*/, int /*line*/, const char* /*format*/, ...) {
  __builtin_trap();
}  // NOLINT(cert-dcl50-cpp)

}  // namespace hwy

namespace tosafuzz::kernels {

const char* instruction_set() { return hwy::TargetName(best_set()); }

bool has_byte_products() {
#if HWY_ARCH_X86
  if (best_set() == HWY_AVX2) return __builtin_cpu_supports("avxvnni") != 0;
  return best_set() <= HWY_AVX3 && __builtin_cpu_supports("avx512vnni") != 0;
#elif HWY_ARCH_ARM_A64
  return best_set() == HWY_NEON && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

}  // namespace tosafuzz::kernels
