#pragma once

#include <string>

#include "onmt/base/file_descriptor.h"

namespace onmt {

// Keeps a second run off a prefix. The system drops the lock however the process ends.
class RunLock {
 public:
  explicit RunLock(const std::string& prefix);
  RunLock(const RunLock&) = delete;
  RunLock& operator=(const RunLock&) = delete;
  ~RunLock();

 private:
  std::string path_;
  FileDescriptor file_;
};

}  // namespace onmt
