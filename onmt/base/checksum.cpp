#include "onmt/base/checksum.h"

#include <xxhash.h>

#include <new>

namespace onmt {

std::uint64_t Checksum::of(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

Checksum::Checksum()
    : state_(XXH3_createState(), [](XXH3_state_t* state) { XXH3_freeState(state); }) {
  if (!state_) throw std::bad_alloc();
  XXH3_64bits_reset(state_.get());
}

Checksum& Checksum::add(std::span<const std::byte> bytes) {
  XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
  return *this;
}

std::uint64_t Checksum::value() const { return XXH3_64bits_digest(state_.get()); }

}  // namespace onmt
