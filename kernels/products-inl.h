// For sources that Highway compiles once for each instruction set, hence the guard that toggles.
#if defined(TOSAFUZZ_KERNELS_PRODUCTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOSAFUZZ_KERNELS_PRODUCTS_INL_H
#undef TOSAFUZZ_KERNELS_PRODUCTS_INL_H
#else
#define TOSAFUZZ_KERNELS_PRODUCTS_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<int32_t, kMaxLanes>;
using Vector = hn::Vec<Tag>;
constexpr Tag kInt32;
constexpr int64_t kLanes = hn::MaxLanes(kInt32);

/// Each lane of `x` and `weights` holds two 16-bit values. Adds both products to `sum`.
HWY_INLINE Vector add_pair_products(Vector sum, Vector x, Vector weights) {
#if HWY_TARGET == HWY_AVX3_DL
  // With the intrinsic, GCC 12 copies the sum to another register and back.
  asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(weights.raw));
  return sum;
#elif HWY_TARGET == HWY_SCALAR
  const auto low = [](Vector v) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(v)); };
  return hn::Add(hn::Add(sum, hn::Mul(low(x), low(weights))),
                 hn::Mul(hn::ShiftRight<16>(x), hn::ShiftRight<16>(weights)));
#else
  const hn::Repartition<int16_t, Tag> halves;
  Vector second = hn::Zero(kInt32);
  const Vector first = hn::ReorderWidenMulAccumulate(kInt32, hn::BitCast(halves, x), hn::BitCast(halves, weights),
                                                     hn::Zero(kInt32), second);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(first, second));
#endif
}

// Whether some processors with this instruction set have byte products. has_byte_products() says if this one does.
#if HWY_TARGET == HWY_AVX3_DL || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || \
    (HWY_TARGET == HWY_NEON && HWY_ARCH_ARM_A64)
constexpr bool kMayHaveByteProducts = true;
#else
constexpr bool kMayHaveByteProducts = false;
#endif

/// Signed bytes as add_byte_products() takes them. VNNI's first factor is unsigned, so there each is 128 more.
HWY_INLINE Vector as_byte_factors(Vector x) {
  return HWY_ARCH_X86 != 0 ? hn::Xor(x, hn::Set(kInt32, static_cast<int32_t>(0x80808080))) : x;
}

/// Each lane of `x` and `weights` holds four bytes. Adds all four products to `sum`.
HWY_INLINE Vector add_byte_products(Vector sum, [[maybe_unused]] Vector x, [[maybe_unused]] Vector weights) {
#if HWY_TARGET == HWY_AVX3_DL || HWY_TARGET == HWY_AVX3
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(weights.raw));
#elif HWY_TARGET == HWY_AVX2
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(x.raw), "x"(weights.raw));
#elif HWY_TARGET == HWY_NEON && HWY_ARCH_ARM_A64
  // Highway compiles this set for Armv8.0, where the assembler refuses SDOT.
  asm(".arch armv8.2-a+crypto+dotprod\nsdot %0.4s, %1.16b, %2.16b" : "+w"(sum.raw) : "w"(x.raw), "w"(weights.raw));
#endif
  return sum;
}

}  // namespace tosafuzz::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
