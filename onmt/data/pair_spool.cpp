#include "onmt/data/pair_spool.h"

namespace onmt {
namespace {

struct Header {
  Index line;
  BySide<std::size_t> sizes;
  BySide<std::uint64_t> hashes;
};

}  // namespace

void PairSpool::add(const SentencePair& pair) {
  const Header header{
      pair.line, {pair.text[kSource].size(), pair.text[kTarget].size()}, pair.hashes};
  file_.write(std::span(&header, 1));
  for (const std::string& text : pair.text) file_.write(std::span(text));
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
  return true;
}

}  // namespace onmt
