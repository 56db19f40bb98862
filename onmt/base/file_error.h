#pragma once

#include "onmt/base/error.h"

namespace onmt {

// A file that the user named cannot be opened. To Python this is an OSError.
class FileError : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace onmt
