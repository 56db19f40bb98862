// Every file that onmt writes for its user goes through one of these classes. They report to the
// thread's FileGuard, and compress a file that is named .gz or .zst.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "onmt/base/file_descriptor.h"
#include "onmt/base/index.h"
#include "onmt/io/compressor.h"
#include "onmt/io/file_guard.h"

namespace onmt {

// An atomic output: the bytes go to a temporary file, which commit() syncs and renames.
// Until then an older file of that name is unchanged. "-", pipes and devices are written directly.
class OutputFile {
 public:
  using Use = FileGuard::Use;

  // Fails at once if the file could not be made. It writes through a symbolic link, except for
  // Use::run_file: that link may point at a model that the user keeps, so the link is replaced.
  explicit OutputFile(std::string path, Use use = Use::text);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }

  // Replaces bytes that were already written. Not for streams.
  void overwrite(Index offset, std::string_view text);

  // Hands what is buffered to the system, so that the reader of a pipe sees it.
  void flush();
  // Ends the file and gets it onto the disk. Afterwards commit() has only to rename.
  void sync();
  void commit() { commit_together(std::array{this}); }
  // If one of the files cannot take its name, all older files stay or are put back.
  static void commit_together(std::span<OutputFile* const> files);

  const std::string& path() const { return path_; }
  bool is_stream() const { return destination_.empty(); }

 private:
  void open_temporary(bool follows_links);
  void write_through(std::string_view bytes, Compressor::Flush flush);
  void give_temporary_name();
  void check(bool succeeded) const;

  std::string path_;
  const FileGuard* guard_;   // May be null. Nothing is written once a mapped input has changed.
  std::string destination_;  // The path with links followed. Empty for a stream.
  std::string temporary_;    // Empty while the file has no name.
  FileDescriptor file_;
  std::unique_ptr<Compressor> compressor_;
  std::string buffer_;
  bool is_synced_ = false;
};

inline void write_file(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

// A log that grows a line at a time. A compressed log is valid after every line.
class AppendFile {
 public:
  // Reports the file to this thread's FileGuard. Call it before opening the file, on any thread.
  static void announce(const std::string& path);
  // `option` is the flag that names the file, for messages.
  AppendFile(const std::string& path, std::string_view option);

  // Adds the line end. False, with errno set, if the line could not be written.
  bool write_line(std::string_view line);

 private:
  FileDescriptor file_;
  std::unique_ptr<Compressor> compressor_;
  bool lacks_line_end_ = false;  // A program that was killed may have left half a line.
};

}  // namespace onmt
