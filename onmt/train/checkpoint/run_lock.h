#pragma once

#include <string>

#include "onmt/base/file_descriptor.h"

namespace onmt {

// Locks a -save_model prefix against a second run. The lock ends with the process, even if killed.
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
