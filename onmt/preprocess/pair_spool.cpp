#include "onmt/preprocess/pair_spool.h"

namespace onmt {
namespace {

struct Header {
  Index line;
  BySide<std::size_t> sizes;
  BySide<std::uint64_t> hashes;
  std::size_t frame_values;
};

}  // namespace

void PairSpool::add(const SentencePair& pair) {
  const Header header{pair.line,
                      {pair.text[kSource].size(), pair.text[kTarget].size()},
                      pair.hashes,
                      pair.frames.size()};
  file_.write(std::span(&header, 1));
  for (const std::string& text : pair.text) file_.write(std::span(text));
  if (!pair.frames.empty()) file_.write(std::span(pair.frames));
}

bool PairSpool::next(SentencePair& pair) {
  Header header{};
  if (file_.read(std::as_writable_bytes(std::span(&header, 1))) == 0) return false;
  pair.line = header.line;
  pair.hashes = header.hashes;
  for (const Side side : kSides) {
    pair.text[side].resize(header.sizes[side]);
    file_.read(std::as_writable_bytes(std::span(pair.text[side])));
  }
  pair.frames.resize(header.frame_values);
  if (!pair.frames.empty()) file_.read(std::as_writable_bytes(std::span(pair.frames)));
  return true;
}

}  // namespace onmt
