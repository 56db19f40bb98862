#include "onmt/train/checkpoint/run_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "onmt/base/error.h"
#include "onmt/base/log.h"

namespace onmt {

RunLock::RunLock(const std::string& prefix) : path_(prefix + ".lock") {
  // A run that was just ending may have removed the file between our opening and locking it.
  for (struct stat status{}; status.st_nlink == 0; fstat(file_.get(), &status)) {
    file_ = FileDescriptor(open(path_.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666));
    if (!file_.is_open())
      throw InputError(
          "Cannot write '{}': {}. Give -save_model a folder that exists and is writable.", path_,
          system_reason());
    if (flock(file_.get(), LOCK_EX | LOCK_NB) == 0) continue;
    if (errno == EWOULDBLOCK)
      throw InputError(
          "Another run is using -save_model {}. Wait for it, stop it, or choose another prefix.",
          prefix);
    log::warning("'{}' cannot be locked: {}. A second run on this prefix would go unnoticed.",
                 path_, system_reason());
    return;
  }
}

// onmt's lock file is empty. A file with contents, such as poetry.lock, is the user's.
RunLock::~RunLock() {
  if (struct stat status{}; fstat(file_.get(), &status) == 0 && status.st_size == 0)
    unlink(path_.c_str());
}

}  // namespace onmt
