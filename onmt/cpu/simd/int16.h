// Products of 16-bit integers. x86 multiplies and adds a pair of them in the lane of one float, so
// they travel through packing and tiles as floats of half the depth.

// The compiler's own type: with Highway's, it keeps each sum twice, in two types.
using IntegerSums = std::int32_t __attribute__((vector_size(kLanes * sizeof(float))));

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
constexpr bool kHasInt16 = true;

HWY_INLINE IntegerSums multiply_add(Vec a, Vec b, IntegerSums sums) {
  constexpr hn::Repartition<std::int16_t, Floats> kHalves;
  auto unused = hn::Zero(kIntegers);  // x86 puts both products into the first sum.
  const auto products = hn::ReorderWidenMulAccumulate(
      kIntegers, hn::BitCast(kHalves, a), hn::BitCast(kHalves, b), hn::Zero(kIntegers), unused);
  return sums + IntegerSums(products.raw);
}

HWY_INLINE Vec to_floats(IntegerSums sums) {
  return {__builtin_convertvector(sums, decltype(Vec::raw))};
}
#else
constexpr bool kHasInt16 = false;
#endif

// Every row gets the same Euclidean length. By Cauchy and Schwarz, no sum of products can then pass
// 32 bits, whatever the depth.
float quantize(const float* row, Index count, float* pairs) {
  constexpr float kLength = 32000;
  constexpr hn::Rebind<std::int16_t, Floats> kShorts;
  const float length = std::sqrt(dot(row, row, count));
  const bool is_usable = length > 0 && formulas::is_finite(length);
  const Vec factor = splat(kLength / length);
  std::fill_n(pairs, ceil_div(count, 2), 0.F);
  if (!is_usable) return length;
  for_vectors(count, [&](auto at) ONMT_BODY {
    std::array<std::int16_t, kLanes> lanes{};
    hn::StoreU(hn::DemoteTo(kShorts, hn::NearestInt(at.load(row) * factor)), kShorts, lanes.data());
    std::memcpy(reinterpret_cast<char*>(pairs) + 2 * at.col, lanes.data(), 2 * at.count);
  });
  return length / kLength;
}
