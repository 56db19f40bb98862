#pragma once

#include <memory>

#include "onmt/tensor/backend.h"

namespace onmt::testing {

// Every kernel as the obvious loops, in double precision: the oracle for the fast ones.
std::unique_ptr<Backend> make_plain_backend();

}  // namespace onmt::testing
