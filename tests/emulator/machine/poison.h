// Byte patterns that make misuse of memory visible.
#pragma once

#include <cstddef>
#include <span>

namespace onmt::emulator {

// NaN in every floating-point type, and huge as an index. All ones would read as kNoRow.
void fill_with_nan(std::span<std::byte> memory);

// Bytes beside a buffer that nobody may touch. Reads give NaN, and writes show in `intact`. Under
// ASan, either is reported at once.
class Canary {
 public:
  explicit Canary(std::span<std::byte> bytes);
  Canary(const Canary&) = delete;
  Canary& operator=(const Canary&) = delete;
  ~Canary();

  bool intact() const;

 private:
  std::span<std::byte> bytes_;
};

}  // namespace onmt::emulator
