#pragma once

#include <string_view>

namespace onmt {

// Whether a program filled in an XLIFF target and nobody has reviewed it. Takes the attributes
// state and state-qualifier of XLIFF 1.2, or state and subState of XLIFF 2.
inline bool is_machine_draft(std::string_view state, std::string_view qualifier,
                             std::string_view sub_state) {
  if (sub_state.starts_with("onmt:")) return state == "translated";
  return state.starts_with("needs-") &&
         (qualifier == "mt-suggestion" || qualifier == "leveraged-mt" ||
          qualifier == "leveraged-tm");
}

}  // namespace onmt
