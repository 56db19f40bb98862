#include "onmt/layers/char_encoder.h"

#include <algorithm>

#include "onmt/ops/rows.h"

namespace onmt {
namespace {

constexpr Index kByteVectorSize = 32;
constexpr Index kMaxBytes = 32;  // A longer word is read without its middle.

}  // namespace

CharEncoder::CharEncoder(ParameterStore& store, Index size)
    : bytes_(store.weight("spelling.bytes", 256, kByteVectorSize)),
      reader_(store, "spelling", {.input_size = kByteVectorSize, .hidden_size = size},
              {RnnEncoder::Kind::both, RnnEncoder::Merge::concat}) {
  bytes_.suggest_range(1);
}

CharEncoderInput CharEncoder::prepare(Context& ctx, std::span<const std::string_view> rows) const {
  std::vector<SentenceInfo> words;
  std::vector<std::int32_t> word_of_token;
  for (const std::string_view word : rows) {
    word_of_token.push_back(word.empty() ? kNoRow : std::int32_t(words.size()));
    if (!word.empty()) words.push_back({std::min(std::ssize(word), kMaxBytes), 0});
  }
  PyramidLevels levels = reader_.prepare(ctx, words);

  std::vector<std::int32_t> bytes(levels[0].layout.rows(), kNoRow);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Index word = word_of_token[row];
    for (Index t = 0; word != kNoRow && t < words[word].length; ++t) {
      const Index skipped = t < kMaxBytes / 2 ? 0 : std::ssize(rows[row]) - words[word].length;
      bytes[levels[0].row(word, t)] = std::uint8_t(rows[row][t + skipped]);
    }
  }
  return {std::move(levels), prepare_lookup(ctx, bytes_, bytes), ctx.upload(word_of_token)};
}

Var CharEncoder::operator()(Context& ctx, const CharEncoderInput& input) const {
  const Encoded read = reader_(ctx, embed(ctx, input.bytes), input.words);
  return gather(ctx, read.final_states[0].hidden, input.word_of_token);
}

}  // namespace onmt
