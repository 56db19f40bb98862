// The few instructions of Intel's AMX that the products need, and the same in plain C++, so that
// any machine can test them. Each of the eight tile registers holds 16 rows of 64 bytes.

struct EmulatedAmx {
  using Tile = std::array<std::uint32_t, kAmxRows * kAmxRows>;
  std::array<Tile, 8> tiles;

  template <int T>
  void zero() {
    tiles[T].fill(0);
  }
  template <int T>
  void load(const std::byte* from, Index stride) {
    for (Index row = 0; row < kAmxRows; ++row)
      std::memcpy(&tiles[T][row * kAmxRows], from + row * stride, kAmxRowBytes);
  }
  template <int T>
  void stream(const std::byte* from, Index stride) {
    load<T>(from, stride);
  }
  template <int T>
  void store(float* to, Index stride) {
    for (Index row = 0; row < kAmxRows; ++row)
      std::memcpy(to + row * stride, &tiles[T][row * kAmxRows], kAmxRowBytes);
  }
  template <bool IsInt8, int Sums, int A, int B>
  void multiply() {
    multiply_tiles(IsInt8 ? add_byte_products : add_bf16_products, tiles[Sums], tiles[A], tiles[B]);
  }

  static Vec adjacent_pairs(Vec first, Vec second) { return paired(first, second, 2, 1); }
  static Vec interleaved_pairs(Vec even, Vec odd) { return paired(even, odd, 1, kLanes); }
  HWY_INLINE static Vec add_pair_products(Vec a, Vec b, Vec sum) {
    const auto low = [](Vec x) ONMT_BODY {
      return hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::BitCast(kUnsigned, x)));
    };
    const auto high = [](Vec x) ONMT_BODY {
      return hn::And(x, hn::BitCast(kFloats, hn::Set(kUnsigned, 0xFFFF0000)));
    };
    return hn::MulAdd(low(a), low(b), hn::MulAdd(high(a), high(b), sum));
  }

 private:
  using Bits = std::uint32_t;

  static Bits add_byte_products(Bits sum, Bits a, Bits b) {
    for (int shift = 0; shift < 32; shift += 8)
      sum += std::uint8_t(a >> shift) * std::int8_t(b >> shift);
    return sum;
  }
  static Bits add_bf16_products(Bits sum, Bits a, Bits b) {
    const auto number = [](Bits bits) { return std::bit_cast<float>(bits); };
    return std::bit_cast<Bits>(number(sum) + number(a << 16) * number(b << 16) +
                               number(a & 0xFFFF0000) * number(b & 0xFFFF0000));
  }
  HWY_NOINLINE static void multiply_tiles(Bits (*add)(Bits, Bits, Bits), Tile& sums, const Tile& a,
                                          const Tile& b) {
    for (Index i = 0; i < std::ssize(sums); ++i)
      for (Index k = 0; k < kAmxRows; ++k)
        sums[i] = add(sums[i], a[i - i % kAmxRows + k], b[k * kAmxRows + i % kAmxRows]);
  }

  // Rounds to the nearest, and ties to even.
  static Bits to_bf16(float x) {
    const auto bits = std::bit_cast<Bits>(x);
    return (std::isnan(x) ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  }
  // Of the two vectors joined, lane i gets element step * i and the one `distance` after it.
  HWY_NOINLINE static Vec paired(Vec first, Vec second, Index step, Index distance) {
    float joined[2 * kLanes], pairs[kLanes];
    Whole{0}.store(first, joined);
    Whole{kLanes}.store(second, joined);
    for (Index i = 0; i < kLanes; ++i)
      pairs[i] = std::bit_cast<float>(to_bf16(joined[step * i]) |
                                      to_bf16(joined[step * i + distance]) << 16);
    return Whole{0}.load(pairs);
  }
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

// Other code on this thread may configure the tiles differently, so each product does it again.
struct Amx {
  HWY_INLINE Amx() {
    struct alignas(64) Configuration {
      std::uint8_t palette = 1;
      std::uint8_t reserved[15] = {};
      std::uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
      std::uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
    };
    static constexpr Configuration kConfiguration;
    asm volatile("ldtilecfg %0" : : "m"(kConfiguration));
  }

  template <int T>
  HWY_INLINE void zero() {
    asm volatile("tilezero %%tmm%c0" : : "i"(T));
  }
  template <int T>
  HWY_INLINE void load(const std::byte* from, Index stride) {
    asm volatile("tileloadd (%1,%2,1), %%tmm%c0" : : "i"(T), "r"(from), "r"(stride) : "memory");
  }
  // A load that leaves the first-level cache to the other operand.
  template <int T>
  HWY_INLINE void stream(const std::byte* from, Index stride) {
    asm volatile("tileloaddt1 (%1,%2,1), %%tmm%c0" : : "i"(T), "r"(from), "r"(stride) : "memory");
  }
  template <int T>
  HWY_INLINE void store(float* to, Index stride) {  // NOLINT(readability-non-const-parameter)
    asm volatile("tilestored %%tmm%c0, (%1,%2,4)" : : "i"(T), "r"(to), "r"(stride) : "memory");
  }
  template <bool IsInt8, int Sums, int A, int B>
  HWY_INLINE void multiply() {
    if constexpr (IsInt8)
      asm volatile("tdpbusd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(Sums), "i"(A), "i"(B));
    else
      asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(Sums), "i"(A), "i"(B));
  }

  // Rounds to bf16. Each lane of the result holds two neighbours, first of one vector and then of
  // the other.
  HWY_INLINE static Vec adjacent_pairs(Vec first, Vec second) {
    Vec pairs;
    asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(pairs.raw) : "v"(first.raw), "v"(second.raw));
    return pairs;
  }
  // Rounds to bf16. Each lane of the result holds that lane of both vectors.
  HWY_INLINE static Vec interleaved_pairs(Vec even, Vec odd) {
    const Uints order =
        hn::Iota(kUnsigned, 0) * hn::Set(kUnsigned, 0x10001) + hn::Set(kUnsigned, 16 << 16);
    const Uints pairs = hn::BitCast(kUnsigned, adjacent_pairs(even, odd));
    return hn::BitCast(kFloats, Uints{_mm512_permutexvar_epi16(order.raw, pairs.raw)});
  }
  // Adds the products of each lane's two numbers. The static functions need only AVX-512 bf16.
  HWY_INLINE static Vec add_pair_products(Vec a, Vec b, Vec sum) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
  }
};

#endif
