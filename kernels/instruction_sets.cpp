// The few functions that Highway's headers need from its library. That library is not linked, since loading it
// calibrates a timer for 3 ms, which is longer than most commands take.

#include "kernels/instruction_sets.h"

#include <hwy/targets.h>

#if HWY_ARCH_X86
// glibc has asked the processor already, which is slow in a virtual machine. Its header is written for C.
#define _Bool bool  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
#include <sys/platform/x86.h>
#elif HWY_ARCH_ARM_A64
#include <sys/auxv.h>
#endif

namespace {

int64_t sets_for_test = 0;

/// Each set needs the features that hwy/ops/set_macros-inl.h compiles it with.
int64_t sets_of_processor() {
  int64_t sets = HWY_STATIC_TARGET | HWY_EMU128 | HWY_SCALAR;
#if HWY_ARCH_X86
  if (!CPU_FEATURE_ACTIVE(SSE4_2) || !CPU_FEATURE_ACTIVE(PCLMULQDQ) || !CPU_FEATURE_ACTIVE(AES)) return sets;
  sets |= HWY_SSE4;
  if (!CPU_FEATURE_ACTIVE(AVX2) || !CPU_FEATURE_ACTIVE(BMI2) || !CPU_FEATURE_ACTIVE(FMA) || !CPU_FEATURE_ACTIVE(F16C)) {
    return sets;
  }
  sets |= HWY_AVX2;
  if (!CPU_FEATURE_ACTIVE(AVX512VL) || !CPU_FEATURE_ACTIVE(AVX512DQ) || !CPU_FEATURE_ACTIVE(AVX512BW)) return sets;
  sets |= HWY_AVX3;
  if (CPU_FEATURE_ACTIVE(AVX512_VNNI) && CPU_FEATURE_ACTIVE(AVX512_VBMI) && CPU_FEATURE_ACTIVE(AVX512_VBMI2) &&
      CPU_FEATURE_ACTIVE(AVX512_BITALG) && CPU_FEATURE_ACTIVE(AVX512_VPOPCNTDQ) && CPU_FEATURE_ACTIVE(VPCLMULQDQ) &&
      CPU_FEATURE_ACTIVE(VAES) && CPU_FEATURE_ACTIVE(GFNI)) {
    sets |= HWY_AVX3_DL;
  }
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

// NOLINTNEXTLINE(cert-dcl50-cpp)
void Abort(const char* /*file*/, int /*line*/, const char* /*format*/, ...) { __builtin_trap(); }

}  // namespace hwy

namespace tosafuzz::kernels {

const char* instruction_set() { return hwy::TargetName(best_set()); }

bool has_byte_products() {
#if HWY_ARCH_X86
  if (best_set() == HWY_AVX2) return CPU_FEATURE_ACTIVE(AVX_VNNI);
  return best_set() <= HWY_AVX3 && CPU_FEATURE_ACTIVE(AVX512_VNNI);
#elif HWY_ARCH_ARM_A64
  return best_set() == HWY_NEON && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

}  // namespace tosafuzz::kernels
