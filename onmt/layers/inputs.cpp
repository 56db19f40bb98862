#include "onmt/layers/inputs.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "onmt/base/random.h"

namespace onmt {
namespace {

using List = std::vector<std::int32_t>;

// Four sizes between each power of two and the next: few shapes, and under a fifth is padding.
Index bucket_of(Index size) {
  return round_up(size, std::max<Index>(Index(std::bit_floor(std::uint64_t(size))) / 4, 1));
}

Layout layout_of(const Context& ctx, std::span<const Index> lengths) {
  if (!ctx.backend().mode().wants_padding()) return Layout::packed(lengths);
  return Layout::rectangular(bucket_of(std::ssize(lengths)), bucket_of(lengths.front()));
}

List counting_to(Index count) {
  List numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

SourceInput prepare_source(Context& ctx, const Embedding& embedding,
                           std::span<const Sentence> sentences) {
  const auto length_of = [&](Index sentence) { return std::ssize(sentences[sentence].ids); };
  List by_slot = counting_to(std::ssize(sentences));
  std::ranges::stable_sort(by_slot, std::greater(), length_of);
  std::vector<Index> lengths;
  for (const Index sentence : by_slot) lengths.push_back(length_of(sentence));
  require(!lengths.empty() && lengths.back() > 0, "a source sentence is empty");
  const Layout layout = layout_of(ctx, lengths);

  List words(layout.rows(), kNoRow);
  List keys(layout.rows());
  const Index count = embedding.features();
  List features(layout.rows() * count, kNoRow);
  List reversed(layout.rows(), kNoRow);
  List last_rows(layout.slots(), kNoRow);
  List memory_rows(layout.rows(), kNoRow);
  List reversed_memory_rows(layout.rows(), kNoRow);
  List spans(2 * layout.slots());
  for (Index slot = 0, first = 0; slot < std::ssize(lengths); first += lengths[slot++]) {
    const Index sentence = by_slot[slot];
    const Index length = lengths[slot];
    Random noise(sentences[sentence].noise_seed);
    for (Index t = 0; t < length; ++t) {
      const Index row = layout.row(slot, t);
      words[row] = sentences[sentence].ids[t];
      for (Index f = 0; f < count; ++f)
        features[row * count + f] = sentences[sentence].features[t * count + f];
      keys[row] = std::int32_t(noise.next());
      memory_rows[first + t] = row;
      reversed_memory_rows[first + t] = reversed[row] = layout.row(slot, length - 1 - t);
    }
    last_rows[sentence] = layout.row(slot, length - 1);
    spans[2 * sentence] = first;
    spans[2 * sentence + 1] = length;
  }
  return {.layout = layout,
          .words = embedding.prepare(ctx, words, features),
          .noise_keys = ctx.upload(keys),
          .reversed = ctx.upload(reversed),
          .last_rows = ctx.upload(last_rows),
          .memory_rows = ctx.upload(memory_rows),
          .reversed_memory_rows = ctx.upload(reversed_memory_rows),
          .spans = ctx.upload(spans, 2)};
}

TargetInput prepare_target(Context& ctx, const Embedding& embedding,
                           std::span<const Sentence> sentences, std::int32_t begin,
                           std::int32_t end, bool features_lag) {
  std::vector<Index> lengths;
  for (const Sentence& sentence : sentences) lengths.push_back(std::ssize(sentence.ids) + 1);
  const Layout layout = layout_of(ctx, lengths);

  List words(layout.rows(), kNoRow);
  List keys(layout.rows());
  List expected(layout.rows(), kNoRow);
  const Index count = embedding.features();
  List features(layout.rows() * count, kNoRow);
  List expected_features = features;
  for (Index slot = 0; slot < std::ssize(sentences); ++slot) {
    const std::span<const std::int32_t> ids = sentences[slot].ids;
    Random noise(sentences[slot].noise_seed);
    for (Index t = 0; t < lengths[slot]; ++t) {
      const Index row = layout.row(slot, t);
      words[row] = t == 0 ? begin : ids[t - 1];
      keys[row] = std::int32_t(noise.next());
      expected[row] = t < std::ssize(ids) ? ids[t] : end;
      const Index word = features_lag ? t - 1 : t;
      for (Index f = 0; f < count; ++f) {
        const auto of = [&](Index w) { return sentences[slot].features[w * count + f]; };
        features[row * count + f] = word > 0 ? of(word - 1) : begin;
        if (word >= 0 && word < std::ssize(ids)) expected_features[row * count + f] = of(word);
      }
    }
  }
  return {.layout = layout,
          .words = embedding.prepare(ctx, words, features),
          .noise_keys = ctx.upload(keys),
          .sentences = ctx.upload(counting_to(layout.slots())),
          .expected = std::move(expected),
          .expected_features = std::move(expected_features)};
}

TargetInput prepare_step(Context& ctx, const Embedding& embedding,
                         std::span<const std::int32_t> words,
                         std::span<const std::int32_t> sentences,
                         std::span<const std::int32_t> features) {
  return {.layout = Layout::rectangular(std::ssize(words), 1),
          .words = embedding.prepare(ctx, words, features),
          .sentences = ctx.upload(sentences)};
}

}  // namespace onmt
