// The instructions that multiply a lane's four unsigned bytes, a quad, by four signed ones, and add
// them to a sum. With `HasDot` that is one instruction: VNNI on x86, and SDOT on Arm.

#undef ONMT_HAS_QUAD_PRODUCTS
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
#define ONMT_HAS_QUAD_PRODUCTS 1

bool has_dot_products() { return has_vnni(); }

template <bool HasDot>
HWY_INLINE IntegerSums add_quads(IntegerSums a, IntegerSums weights, IntegerSums ones,
                                 IntegerSums sums) {
  IntegerSums pairs;
  if constexpr (HasDot && kLanes == 16)
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(weights));
  else if constexpr (HasDot)
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(a), "x"(weights));
  else
    asm("vpmaddubsw %3, %2, %1; vpmaddwd %4, %1, %1; vpaddd %1, %0, %0"
        : "+v"(sums), "=&v"(pairs)
        : "v"(a), "v"(weights), "v"(ones));
  return sums;
}

HWY_INLINE IntegerSums completed(IntegerSums sums, Vec /*weight_sums*/) { return sums; }

#elif HWY_ARCH_ARM_A64 && HWY_TARGET == HWY_NEON
#define ONMT_HAS_QUAD_PRODUCTS 1

bool has_dot_products() { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }

using IntegerSums = int32x4_t;

HWY_INLINE Vec to_floats(IntegerSums sums) { return Vec(vcvtq_f32_s32(sums)); }

// Arm wants both operands signed, so `a` is lowered by 128 here, and completed() makes up for that.
template <bool HasDot>
HWY_INLINE IntegerSums add_quads(IntegerSums a, IntegerSums weights, IntegerSums /*ones*/,
                                 IntegerSums sums) {
  const int8x16_t x = veorq_s8(vreinterpretq_s8_s32(a), vdupq_n_s8(-128));
  const int8x16_t y = vreinterpretq_s8_s32(weights);
  if constexpr (HasDot) {
    asm(".arch armv8.2-a+crypto+dotprod\n sdot %0.4s, %1.16b, %2.16b"
        : "+w"(sums)
        : "w"(x), "w"(y));
    return sums;
  }
  return sums + vpaddq_s32(vpaddlq_s16(vmull_s8(vget_low_s8(x), vget_low_s8(y))),
                           vpaddlq_s16(vmull_high_s8(x, y)));
}

HWY_INLINE IntegerSums completed(IntegerSums sums, Vec weight_sums) {
  return sums + vshlq_n_s32(vcvtq_s32_f32(weight_sums.raw), 7);
}

#else
#define ONMT_HAS_QUAD_PRODUCTS 0

bool has_dot_products() { return false; }

#endif
