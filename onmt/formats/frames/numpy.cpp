// NumPy's .npy files, and .npz files, which are zip archives of those.
#include <minizip/unzip.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/formats/frames/frame_reader.h"
#include "onmt/formats/frames/npy_array.h"

namespace onmt {
namespace {

class NumpyFile : public FrameReader {
 public:
  NumpyFile(const std::string& name, const ReadOptions& reading)
      : FrameReader(name), bad_sequences_(name, reading) {}

  void start(std::unique_ptr<ByteSource> bytes, const std::string& key) {
    key_ = key;
    arrays_.emplace(std::move(bytes), key.empty() ? name() : fmt::format("{}: {}", name(), key));
  }

  bool next(FrameSequence& sequence) override {
    sequence = {};
    while (!arrays_ || !arrays_->next(sequence.values))
      if (!start_next()) return false;
    sequence.key = key_;
    sequence.line = ++count_;

    const Index size = arrays_->frame_size();
    std::string problem = sequence.values.empty() ? "" : problem_with_size(size);
    const auto bad =
        std::ranges::find_if_not(sequence.values, [](float x) { return std::isfinite(x); });
    if (bad != sequence.values.end())
      problem = fmt::format("has a number that is not finite in row {}, from 1. Mend or remove it.",
                            (bad - sequence.values.begin()) / size + 1);
    if (problem.empty()) return true;
    bad_sequences_.report(count_, key_.empty() ? fmt::format("sequence {} {}", count_, problem)
                                               : fmt::format("'{}' {}", key_, problem));
    sequence.values.clear();
    sequence.is_bad = true;
    return true;
  }

 private:
  virtual bool start_next() { return false; }

  BadLines bad_sequences_;
  std::optional<NpyArrays> arrays_;
  std::string key_;
  Index count_ = 0;
};

void check_zip(bool succeeded, const std::string& name) {
  if (!succeeded)
    throw InputError("'{}' is a damaged zip archive, or a pipe. Name a whole .npz file.", name);
}

// Reads the zip archive's current member. Closing the member verifies its checksum.
class ZipMember : public ByteSource {
 public:
  ZipMember(unzFile zip, std::string name) : zip_(zip), name_(std::move(name)) {}

  bool is_ready() override { return true; }
  bool pull(std::string& output) override {
    std::array<char, 1 << 16> piece;
    const int count = unzReadCurrentFile(zip_, piece.data(), piece.size());
    check_zip(count > 0 || (count == 0 && unzCloseCurrentFile(zip_) == UNZ_OK), name_);
    output.append(piece.data(), count);
    return count > 0;
  }

 private:
  unzFile zip_;
  std::string name_;
};

class NpzFile : public NumpyFile {
 public:
  NpzFile(const std::string& path, const ReadOptions& reading)
      : NumpyFile(input_name(path), reading), zip_(unzOpen64(path.c_str()), unzClose) {
    check_zip(zip_ != nullptr, name());
  }

 private:
  bool start_next() override {
    unzFile zip = zip_.get();
    const int status =
        std::exchange(has_started_, true) ? unzGoToNextFile(zip) : unzGoToFirstFile(zip);
    if (status == UNZ_END_OF_LIST_OF_FILE) return false;
    std::array<char, 4096> member{};
    check_zip(status == UNZ_OK &&
                  unzGetCurrentFileInfo64(zip, nullptr, member.data(), member.size() - 1, nullptr,
                                          0, nullptr, 0) == UNZ_OK &&
                  unzOpenCurrentFile(zip) == UNZ_OK,
              name());
    std::string_view key = member.data();
    key = key.substr(
        0, std::min(valid_utf8_length(key), key.size() - (key.ends_with(".npy") ? 4 : 0)));
    start(std::make_unique<ZipMember>(zip, name()),
          replaced(with_single_spaces(to_nfc(key)), " ", "_"));
    return true;
  }

  std::unique_ptr<void, int (*)(unzFile)> zip_;
  bool has_started_ = false;
};

}  // namespace

std::unique_ptr<FrameReader> open_npy(std::unique_ptr<ByteSource> bytes, const std::string& name,
                                      const ReadOptions& reading) {
  auto file = std::make_unique<NumpyFile>(name, reading);
  file->start(std::move(bytes), "");
  return file;
}

std::unique_ptr<FrameReader> open_npz(const std::string& path, const ReadOptions& reading) {
  return std::make_unique<NpzFile>(path, reading);
}

}  // namespace onmt
