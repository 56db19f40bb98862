#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/file_descriptor.h"
#include "onmt/base/index.h"

namespace onmt {

// A file that appears whole or not at all: it is written aside, synced, and renamed by commit().
// Until then an older file of that name is untouched. "-", pipes and devices are written directly.
class OutputFile {
 public:
  // Fails at once if the file could not be made.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

  // Replaces bytes that were already written. Not for streams.
  void overwrite(Index offset, std::string_view text);

  // Hands what is buffered to the system, so that the reader of a pipe sees it.
  void flush();
  // Gets everything onto the disk. After it, commit() has only to rename.
  void sync();
  void commit();

  const std::string& path() const { return path_; }
  bool is_stream() const { return destination_.empty(); }

 private:
  void open_aside();
  void write_through(std::span<const std::byte> bytes);
  void check(bool succeeded) const;

  std::string path_;
  std::string destination_;  // The path with links followed. Empty for a stream.
  std::string temporary_;    // Empty while the file has no name.
  FileDescriptor file_;
  std::string buffer_;
};

// Refuses an output that is one of the inputs.
void refuse_replacing(const std::vector<std::string>& inputs, const std::string& output);

}  // namespace onmt
