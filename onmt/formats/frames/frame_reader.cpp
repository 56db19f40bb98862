#include "onmt/formats/frames/frame_reader.h"

#include "onmt/base/error.h"
#include "onmt/io/decoders.h"
#include "onmt/text/codec.h"

namespace onmt {

std::string FrameReader::problem_with_size(Index size) {
  if (size < 1 || size > InputForm::kMaxFrameSize)
    return fmt::format("has a row of {} numbers. Give it from 1 to {}.", size,
                       InputForm::kMaxFrameSize);
  if (frame_size_ == 0) frame_size_ = size;
  if (size == frame_size_) return "";
  return fmt::format(
      "has a row of {} numbers, and the others, or the model's, have {}. Give every "
      "row as many.",
      size, frame_size_);
}

std::unique_ptr<FrameReader> open_frames(const std::string& path, const ReadOptions& reading) {
  constexpr std::string_view kNumpyMagic = "\x93NUMPY";
  const std::string name = input_name(path);
  std::unique_ptr<ByteSource> bytes = open_bytes(path);
  std::string start = pull_start(*bytes, 4);
  if (start.starts_with("PK\3\4")) return open_npz(path, reading);

  bytes = unpacked(put_back(start, std::move(bytes)), name);
  start = pull_start(*bytes, kNumpyMagic.size());
  bytes = put_back(start, std::move(bytes));
  if (start.starts_with(kNumpyMagic)) return open_npy(std::move(bytes), name, reading);
  if (start.substr(0, start.find('\n')).find(std::string(" \0B", 3)) != std::string::npos)
    throw InputError(
        "'{0}' is a binary Kaldi archive. Convert it: copy-feats ark:{0} ark,t:text.ark", name);
  return open_kaldi({as_utf8(std::move(bytes), name, reading.encoding), name, reading});
}

}  // namespace onmt
