#include "onmt/data/codec_builder.h"

#include "onmt/base/archive.h"
#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/text/dict_file.h"

namespace onmt {

CodecBuilder::CodecBuilder(const PreprocessOptions& options, ThreadPool& pool)
    : options_(options), pool_(pool) {
  add_draft(options.share_vocab ? "shared" : "source", options.src);
  if (!options.share_vocab) add_draft("target", options.tgt);
  if (options.vocab_from.empty()) return;

  const Archive archive = Archive::of_any_format(options.vocab_from);
  for (const Side side : kSides) {
    const Codec codec = Codec::load(archive, kSideNames[side]);
    drafts_[side].tokenizer = codec.tokenizer();
    drafts_[side].given = codec.vocabulary();
  }
}

void CodecBuilder::add_draft(std::string name, const PreprocessOptions::Language& language) {
  const Index sample_mib =
      options_.subword_sample_mib.value_or(PreprocessOptions::kSubwordSampleMib);
  const Random random(options_.seed.value_or(PreprocessOptions::kSeed), drafts_.size());
  drafts_.push_back({.name = std::move(name),
                     .sample = LineSample(sample_mib << 20, random),
                     .counts = TokenCounts(pool_),
                     .limits = language.vocabulary_limits()});
  if (!language.vocab.empty()) drafts_.back().given = read_dict(language.vocab);
}

void CodecBuilder::sample(const SentencePair& pair) {
  for (const Side side : kSides) drafts_[draft_of(side)].sample.add(pair.text[side]);
}

void CodecBuilder::learn_subwords() {
  pool_.for_each(std::ssize(drafts_), [&](Index i) { learn_subwords(drafts_[i]); });
}

void CodecBuilder::learn_subwords(Draft& draft) const {
  std::vector<std::string> lines = draft.sample.take();
  for (std::string& line : lines) line = normalized(line);
  if (std::ssize(lines) < draft.sample.lines_seen())
    log::info("Learning the {} subwords from a sample of {} out of {} lines.", draft.name,
              lines.size(), draft.sample.lines_seen());
  else
    log::info("Learning the {} subwords from all {} lines{}.", draft.name, lines.size(),
              options_.seed ? ", so -seed has no effect" : "");

  const Index size = options_.subword_size.value_or(PreprocessOptions::kSubwordSize);
  const SubwordModel model = SubwordModel::learn(lines, options_.subword, size);
  if (model.size() < size && options_.subword != SubwordKind::character)
    log::info("The text yields only {} {} subwords, not {}.", model.size(), draft.name, size);
  draft.tokenizer = Tokenizer(model);
}

void CodecBuilder::count(const std::vector<const SentencePair*>& pairs) {
  for (const Side side : kSides) {
    Draft& draft = drafts_[draft_of(side)];
    if (draft.given) continue;
    std::vector<std::string_view> lines;
    lines.reserve(pairs.size());
    for (const SentencePair* pair : pairs) lines.emplace_back(pair->text[side]);
    draft.counts.add(lines);
  }
}

BySide<Codec> CodecBuilder::finish() {
  const Codec source = finish(drafts_[draft_of(kSource)]);
  return {source, options_.share_vocab ? source : finish(drafts_[draft_of(kTarget)])};
}

Codec CodecBuilder::finish(Draft& draft) {
  if (draft.tokenizer.has_subwords()) {
    draft.counts.add_characters();
    draft.limits = {};
  }
  Vocabulary vocabulary = draft.given ? *draft.given : draft.counts.vocabulary(draft.limits);
  if (vocabulary.size() == std::ssize(kSpecialTokens))
    throw InputError(
        "The {} vocabulary is empty: no word occurs {} or more times. Lower the minimum "
        "frequency, or give more text.",
        draft.name, std::max<Index>(draft.limits.min_frequency, 1));
  log::info("The {} vocabulary has {} tokens, {} of them special.", draft.name, vocabulary.size(),
            kSpecialTokens.size());
  return Codec(std::move(vocabulary), draft.tokenizer);
}

}  // namespace onmt
