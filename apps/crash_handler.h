#pragma once

#include "onmt/io/file_guard.h"

namespace onmt {

// Reading a mapped file that another program has cut short or rewritten can raise SIGBUS or
// SIGSEGV. While a CrashHandler exists, the program then names the file and exits with status 1.
class CrashHandler {
 public:
  explicit CrashHandler(const FileGuard& guard);
  CrashHandler(const CrashHandler&) = delete;
  CrashHandler& operator=(const CrashHandler&) = delete;
  ~CrashHandler();
};

}  // namespace onmt
