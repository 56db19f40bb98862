#include "onmt/text/token_table.h"

#include <bit>
#include <limits>
#include <utility>

#include "onmt/base/error.h"

namespace onmt {
namespace {

std::uint32_t hash_of(std::string_view token) { return std::hash<std::string_view>()(token); }

}  // namespace

TokenTable::TokenTable(Index expected_size)
    : slots_(std::bit_ceil(std::size_t(2 * expected_size + 2))) {
  offsets_.reserve(expected_size + 1);
}

std::optional<Index> TokenTable::find(std::string_view token) const {
  const std::int32_t number = slots_[slot_of(token, hash_of(token))].number;
  return number == kFree ? std::nullopt : std::optional<Index>(number);
}

Index TokenTable::insert(std::string_view token) {
  if (2 * size() >= std::ssize(slots_)) grow();
  const std::uint32_t hash = hash_of(token);
  Slot& slot = slots_[slot_of(token, hash)];
  if (slot.number == kFree) {
    require(size() < std::numeric_limits<std::int32_t>::max(), "too many distinct tokens");
    slot = {hash, std::int32_t(size())};
    text_ += token;
    offsets_.push_back(std::ssize(text_));
  }
  return slot.number;
}

std::size_t TokenTable::slot_of(std::string_view token, std::uint32_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t i = hash & mask;; i = (i + 1) & mask) {
    const Slot& slot = slots_[i];
    if (slot.number == kFree || (slot.hash == hash && (*this)[slot.number] == token)) return i;
  }
}

void TokenTable::grow() {
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size())))
    if (slot.number != kFree) slots_[slot_of((*this)[slot.number], slot.hash)] = slot;
}

}  // namespace onmt
