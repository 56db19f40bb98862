// Products in bf16 on the vector units, for a CPU without AMX. Two numbers that follow each other
// in depth travel through panels and tiles as one float.

template <class Unit>
struct Bf16Lanes : FloatLanes {
  static constexpr Index kDepth = 2;

  HWY_INLINE static Sum multiply_add(Vec a, Vec b, Sum sum) {
    return Unit::add_pair_products(a, b, sum);
  }
};

// Pairs each even row with the next, into destination(k). Returns the columns' sums.
template <class Unit, class Destination>
HWY_INLINE ColumnValues pair_rows(RowList from, Destination destination) {
  constexpr Index kRowsAhead = 8;
  ColumnValues sums;
  for (Index k = 0; k < from.rows; k += 2) {
    float* pairs = destination(k / 2);
    for_vectors(from.cols, [&](auto at) ONMT_BODY {
      const Whole whole{at.col};
      const Vec even = load_listed(from, k, at, kRowsAhead);
      const Vec odd = load_listed(from, k + 1, at, kRowsAhead);
      whole.store(whole.load(sums.data) + (even + odd), sums.data);
      whole.store(Unit::interleaved_pairs(even, odd), pairs);
    });
  }
  return sums;
}

template <class Unit>
void round_to_pairs(Floats from, Rounding /*rounding*/, Floats pairs, float* /*scales*/) {
  round_rows<Unit>(from, pairs);
}

template <class Unit>
void pack_bf16_panel(RowList from, PanelColumns to) {
  pair_rows<Unit>(from, [&](Index k) ONMT_BODY { return to.data + k * kPanelWidth; });
}

template <class Unit>
void pack_bf16_tiles(RowList from, Tiles to, float* column_sums) {
  TileWriter writer(to, from.cols);
  const ColumnValues sums = pair_rows<Unit>(from, [&](Index k) ONMT_BODY { return writer.row(k); });
  writer.finish(ceil_div(from.rows, 2));
  if (column_sums != nullptr) add_scaled(1, sums.data, column_sums, from.cols);
}

template <class Unit>
ProductKernels bf16_kernels() {
  using Lanes = Bf16Lanes<Unit>;
  return {Lanes::kDepth,         multiply_panel<Lanes>, round_to_pairs<Unit>,
          pack_bf16_panel<Unit>, pack_bf16_tiles<Unit>, peak_loop<Lanes>};
}

std::optional<ProductKernels> native_bf16_kernels() {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  if (__builtin_cpu_supports("avx512bf16")) return bf16_kernels<Amx>();
#endif
  return std::nullopt;
}
