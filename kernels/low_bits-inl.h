// For sources that Highway compiles once for each instruction set, hence the guard that toggles.
#if defined(TOSAFUZZ_KERNELS_LOW_BITS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TOSAFUZZ_KERNELS_LOW_BITS_INL_H
#undef TOSAFUZZ_KERNELS_LOW_BITS_INL_H
#else
#define TOSAFUZZ_KERNELS_LOW_BITS_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tosafuzz::kernels::HWY_NAMESPACE {

/// Stores the low bits of each 32-bit lane as a `T`, which is unsigned. Use this and not TruncateTo, which in Highway
/// 1.0.3 picks the wrong bytes on AVX3_DL.
template <class Tag, class T>
HWY_INLINE void store_low_bits(Tag tag, hwy::HWY_NAMESPACE::Vec<Tag> value, T* to) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::Rebind<T, Tag> target;
  const auto bits = hn::BitCast(hn::RebindToUnsigned<decltype(tag)>(), value);
  if constexpr (sizeof(T) == 4) {
    hn::StoreU(bits, target, to);
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX3_DL
  } else if constexpr (sizeof(T) == 1 && sizeof value == 64) {
    hn::StoreU(hn::Vec<decltype(target)>{_mm512_maskz_cvtepi32_epi8(0xFFFF, bits.raw)}, target, to);
#endif
  } else {
    hn::StoreU(hn::TruncateTo(target, bits), target, to);
  }
}

}  // namespace tosafuzz::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
