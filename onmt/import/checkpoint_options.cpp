#include "onmt/import/checkpoint_options.h"

#include <algorithm>

#include "onmt/import/stored_tensors.h"

namespace onmt {

std::size_t CheckpointOptions::choice(std::string_view name, Words known) const {
  if (options_[name].is_none()) return 0;
  const std::string value = options_[name].to_string();
  const auto found = std::ranges::find(known, value);
  if (found == known.end()) throw unrepresentable(path_, fmt::format("-{} {}", name, value));
  return found - known.begin();
}

void CheckpointOptions::refuse_any(Words names) const {
  for (const std::string_view name : names) choice(name, {"False", "0", "[]"});
}

}  // namespace onmt
