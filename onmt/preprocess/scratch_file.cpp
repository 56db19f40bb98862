#include "onmt/preprocess/scratch_file.h"

#include <fcntl.h>

#include <cstdlib>

#include "onmt/base/error.h"
#include "onmt/base/file_descriptor.h"

namespace onmt {

ScratchFile::ScratchFile(const std::string& output_prefix)
    : output_prefix_(output_prefix), file_(nullptr, std::fclose) {
  std::string path = output_prefix + ".XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  check(descriptor >= 0);
  unlink(path.c_str());
  file_.reset(fdopen(descriptor, "w+b"));
  check(file_ != nullptr);
}

void ScratchFile::rewind() { check(std::fseek(file_.get(), 0, SEEK_SET) == 0); }

// One thread uses a file at a time, so stdio's locks would be wasted.
std::size_t ScratchFile::read(std::span<std::byte> bytes) {
  const std::size_t count = fread_unlocked(bytes.data(), 1, bytes.size(), file_.get());
  check(ferror_unlocked(file_.get()) == 0);
  return count;
}

void ScratchFile::write_bytes(std::span<const std::byte> bytes) {
  check(fwrite_unlocked(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
  size_ += std::ssize(bytes);
}

void ScratchFile::check(bool succeeded) const {
  if (!succeeded)
    throw Error("Cannot keep temporary data beside '{}': {}. Free some space or write elsewhere.",
                output_prefix_, system_reason());
}

}  // namespace onmt
