#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "onmt/base/error.h"

namespace onmt {

class Mapping;

// An output would destroy an input, another output or a model.
class FileClash : public InputError {
 public:
  using InputError::InputError;
};

// Keeps a command from destroying files. The classes that open files report each one here, and a
// clash is refused whichever of the two files is opened first.
//
// A guard covers the thread that made it. On a thread without one, the static functions do nothing.
class FileGuard {
 public:
  // Also points closed standard streams at /dev/null, or the next file opened would get the log.
  FileGuard();
  FileGuard(const FileGuard&) = delete;
  FileGuard& operator=(const FileGuard&) = delete;
  ~FileGuard();

  static FileGuard* current();

  // "-" is standard input.
  static void add_input(const std::string& path);
  static void add_mapping(const std::shared_ptr<const Mapping>& mapping);

  enum class Use {
    text,      // Replaces the file with text. It must not be a model or a data set.
    archive,   // Replaces the file with a model or a data set.
    append,    // Adds lines to the file. It must not be binary.
    stream,    // Writes to a descriptor, which the shell may have pointed at a file.
    run_file,  // A training run both reads and replaces it.
  };
  static void add_output(const std::string& path, Use use);

  // Throws if another program has written into a mapped file. Any thread may call it.
  void check_mappings() const;
  // For a crash handler: a mapped file whose size or time has changed, or null.
  std::shared_ptr<const Mapping> touched_mapping() const;

 private:
  using Inode = std::pair<dev_t, ino_t>;

  FileGuard* outer_;
  std::map<Inode, std::string> inputs_;
  std::map<Inode, std::string> existing_outputs_;
  std::map<std::string, Use> outputs_;  // By their paths, with links followed.
  mutable std::mutex mappings_mutex_;
  std::vector<std::weak_ptr<const Mapping>> mappings_;
};

}  // namespace onmt
