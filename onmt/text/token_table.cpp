#include "onmt/text/token_table.h"

#include <bit>
#include <limits>

#include "onmt/base/error.h"

namespace onmt {

TokenTable::TokenTable(Index expected_size)
    : slots_(std::bit_ceil(std::size_t(2 * expected_size + 2)), kFree) {
  offsets_.reserve(expected_size + 1);
}

std::optional<Index> TokenTable::find(std::string_view token) const {
  const std::int32_t number = slots_[slot_of(token)];
  return number == kFree ? std::nullopt : std::optional<Index>(number);
}

Index TokenTable::insert(std::string_view token) {
  if (2 * size() >= std::ssize(slots_)) grow();
  std::int32_t& number = slots_[slot_of(token)];
  if (number == kFree) {
    require(size() < std::numeric_limits<std::int32_t>::max(), "too many distinct tokens");
    number = std::int32_t(size());
    text_ += token;
    offsets_.push_back(std::ssize(text_));
  }
  return number;
}

std::size_t TokenTable::slot_of(std::string_view token) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = std::hash<std::string_view>()(token) & mask;
  while (slots_[slot] != kFree && (*this)[slots_[slot]] != token) slot = (slot + 1) & mask;
  return slot;
}

void TokenTable::grow() {
  slots_.assign(2 * slots_.size(), kFree);
  for (std::int32_t number = 0; number < size(); ++number)
    slots_[slot_of((*this)[number])] = number;
}

}  // namespace onmt
