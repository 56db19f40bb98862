#pragma once

#include <string>
#include <vector>

#include "onmt/base/error.h"

namespace onmt {

// Options that cannot apply together. If one comes from a recipe, a remedy can override it.
class OptionConflict : public InputError {
 public:
  struct Remedy {
    std::string option;
    std::string value;  // Empty to leave the option out.
  };

  // Any one of `remedies` may end the conflict. The best comes first.
  template <class... Args>
  OptionConflict(std::vector<Remedy> remedies, fmt::format_string<Args...> format, Args&&... args)
      : InputError(format, std::forward<Args>(args)...), remedies_(std::move(remedies)) {}

  const std::vector<Remedy>& remedies() const { return remedies_; }

 private:
  std::vector<Remedy> remedies_;
};

}  // namespace onmt
