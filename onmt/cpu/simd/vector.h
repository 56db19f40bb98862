// What all SIMD kernels build on: one vector type, loops with a masked tail, and exp.

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using Vec = hn::Vec<FloatTag>;
constexpr FloatTag kFloats;
constexpr hn::RebindToUnsigned<FloatTag> kUnsigned;
constexpr hn::RebindToSigned<FloatTag> kIntegers;
using Uints = hn::Vec<hn::RebindToUnsigned<FloatTag>>;
constexpr Index kLanes = hn::MaxLanes(kFloats);
constexpr float kInfinity = std::numeric_limits<float>::infinity();

#define ONMT_UNROLL _Pragma("GCC unroll 24")

HWY_INLINE Vec splat(float value) { return hn::Set(kFloats, value); }
HWY_INLINE float sum_of(Vec v) { return hn::GetLane(hn::SumOfLanes(kFloats, v)); }
HWY_INLINE float max_of(Vec v) { return hn::GetLane(hn::MaxOfLanes(kFloats, v)); }

// A whole vector's worth of columns, from `col` on.
struct Whole {
  Index col;
  static constexpr Index count = kLanes;

  HWY_INLINE Vec load(const float* row) const { return hn::LoadU(kFloats, row + col); }
  HWY_INLINE void store(Vec v, float* row) const { hn::StoreU(v, kFloats, row + col); }
  HWY_INLINE Vec or_else(Vec v, float /*filler*/) const { return v; }
};

// The last few columns. Memory past them is not touched, and the spare lanes load as zeros.
struct Tail {
  Index col;
  Index count;

  HWY_INLINE Vec load(const float* row) const {
#if HWY_TARGET <= HWY_AVX3
    return hn::MaskedLoad(hn::FirstN(kFloats, count), kFloats, row + col);
#elif HWY_TARGET == HWY_AVX2  // Highway's would read the whole vector.
    const Vec mask = hn::VecFromMask(kFloats, hn::FirstN(kFloats, count));
    return {_mm256_maskload_ps(row + col, hn::BitCast(kIntegers, mask).raw)};
#else
    std::array<float, kLanes> lanes{};
    for (Index i = 0; i < std::min(count, kLanes); ++i) lanes[i] = row[col + i];
    return hn::LoadU(kFloats, lanes.data());
#endif
  }
  HWY_INLINE void store(Vec v, float* row) const {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    hn::BlendedStore(v, hn::FirstN(kFloats, count), kFloats, row + col);
#else  // Highway's would write the spare lanes back, over what another thread has put there.
    std::array<float, kLanes> lanes{};
    hn::StoreU(v, kFloats, lanes.data());
    for (Index i = 0; i < std::min(count, kLanes); ++i) row[col + i] = lanes[i];
#endif
  }
  HWY_INLINE Vec or_else(Vec v, float filler) const {
    return hn::IfThenElse(hn::FirstN(kFloats, count), v, splat(filler));
  }
};

// Calls body(Whole) along a row, and then body(Tail) if columns remain.
template <class Body>
HWY_INLINE void for_vectors(Index cols, Body body) {
  Index col = 0;
  for (; col + kLanes <= cols; col += kLanes) body(Whole{col});
  if (col < cols) body(Tail{col, cols - col});
}

#define ONMT_BODY HWY_ATTR __attribute__((always_inline))

// e^x = 2^n * e^r, with |r| <= ln(2) / 2 and Taylor's series for e^r; the error is below 3e-7.
// Unlike Highway's own, it keeps NaN, gives exactly 0 far below zero, and saturates far above.
HWY_INLINE Vec exp(Vec x) {
  constexpr float kRounder = 0x1.8p23F;  // Adding it leaves an integer in the lowest bits.
  const Vec capped = hn::IfThenElse(x > splat(88), splat(88), x);
  const Vec rounded = hn::MulAdd(capped, splat(1.44269504F), splat(kRounder + 127));
  const Vec n = rounded - splat(kRounder + 127);
  const Vec r = hn::MulAdd(n, splat(2.12194440e-4F), hn::MulAdd(n, splat(-0.693359375F), capped));

  Vec series = splat(1.F / 720);
  ONMT_UNROLL
  for (const float term : {1.F / 120, 1.F / 24, 1.F / 6, 1.F / 2, 1.F, 1.F})
    series = hn::MulAdd(series, r, splat(term));
  const auto exponent = hn::BitCast(hn::RebindToUnsigned<FloatTag>(), rounded);
  const Vec power = hn::BitCast(kFloats, hn::ShiftLeft<23>(exponent));
  return hn::IfThenZeroElse(x < splat(-87), series * power);
}

HWY_INLINE Vec sigmoid(Vec x) { return splat(1) / (splat(1) + exp(hn::Neg(x))); }
HWY_INLINE Vec tanh(Vec x) { return splat(1) - splat(2) / (splat(1) + exp(x + x)); }
HWY_INLINE Vec relu(Vec x) { return hn::IfThenZeroElse(x < splat(0), x); }  // Keeps NaN.

// Derivatives, from the functions' values.
HWY_INLINE Vec sigmoid_derivative(Vec y) { return hn::NegMulAdd(y, y, y); }
HWY_INLINE Vec tanh_derivative(Vec y) { return hn::NegMulAdd(y, y, splat(1)); }
HWY_INLINE Vec relu_derivative(Vec y) { return hn::IfThenElseZero(y > splat(0), splat(1)); }

HWY_INLINE float dot(const float* a, const float* b, Index count) {
  Vec even = splat(0);  // Two sums in turn halve the chain of dependent additions.
  Vec odd = splat(0);
  for_vectors(count, [&](auto at) ONMT_BODY {
    const Vec sum = hn::MulAdd(at.load(a), at.load(b), even);
    even = odd;
    odd = sum;
  });
  return sum_of(even + odd);
}

// Lane i is the sum of the lanes of vector i. `vectors` holds kLanes vectors.
HWY_INLINE Vec sum_each(const float* vectors) {
  Vec sums[kLanes];
  ONMT_UNROLL
  for (Index i = 0; i < kLanes; ++i) sums[i] = Whole{i * kLanes}.load(vectors);
#if HWY_TARGET != HWY_SCALAR
  ONMT_UNROLL
  for (Index count = kLanes / 2; count > 0; count /= 2) {
    ONMT_UNROLL
    for (Index i = 0; i < count; ++i)
      sums[i] = hn::ConcatEven(kFloats, sums[2 * i + 1], sums[2 * i]) +
                hn::ConcatOdd(kFloats, sums[2 * i + 1], sums[2 * i]);
  }
#endif
  return sums[0];
}

// to += factor * from
HWY_INLINE void add_scaled(float factor, const float* from, float* to, Index count) {
  for_vectors(count, [&](auto at) ONMT_BODY {
    at.store(hn::MulAdd(splat(factor), at.load(from), at.load(to)), to);
  });
}

// formulas::random_24_bits, of a seed plus its column's steps in each lane.
HWY_INLINE auto random_24_bits(Uints counters) {
  auto bits = hn::Xor(counters, hn::ShiftRight<16>(counters)) * hn::Set(kUnsigned, formulas::kMix1);
  bits = hn::Xor(bits, hn::ShiftRight<15>(bits)) * hn::Set(kUnsigned, formulas::kMix2);
  return hn::BitCast(kIntegers, hn::ShiftRight<8>(hn::Xor(bits, hn::ShiftRight<16>(bits))));
}

HWY_INLINE Uints column_steps(Index count) {
  return hn::Set(kUnsigned, std::uint32_t(count) * formulas::kColumnStep);
}

// The random counters of the columns from `col` on.
HWY_INLINE Uints counters_from(std::uint32_t seed, Index col) {
  return hn::Iota(kUnsigned, 0) * column_steps(1) +
         hn::Set(kUnsigned, seed + std::uint32_t(col) * formulas::kColumnStep);
}
