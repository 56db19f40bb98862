// AddressSanitizer's annotations. The emulator itself is never instrumented, so they are weak
// symbols: null unless the program brings the sanitizer.
#pragma once

#include <cstddef>

#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* start, std::size_t size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* start, std::size_t size);
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* next_bottom,
                                                  std::size_t next_size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** previous_bottom,
                                                   std::size_t* previous_size);
}
#pragma GCC visibility pop

namespace onmt::emulator {

inline bool has_address_sanitizer() { return __asan_poison_memory_region != nullptr; }

}  // namespace onmt::emulator
