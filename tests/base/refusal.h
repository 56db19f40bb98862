#pragma once

#include <gmock/gmock.h>

#include "onmt/base/error.h"

namespace onmt::testing {

// Matches a callable that throws InputError with all of `parts` in its message.
template <class... Parts>
auto IsRefusedWith(const Parts&... parts) {
  return ::testing::ThrowsMessage<InputError>(::testing::AllOf(::testing::HasSubstr(parts)...));
}

}  // namespace onmt::testing
