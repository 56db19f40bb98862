#include "onmt/data/codec_builder.h"

#include "onmt/base/archive.h"
#include "onmt/base/caller_stop.h"
#include "onmt/base/log.h"
#include "onmt/text/dict_file.h"
#include "onmt/text/features.h"
#include "onmt/text/unicode.h"

namespace onmt {
namespace {

// A line of the words, as vocabularies list them, and a line of each feature.
std::vector<std::string> streams_of(std::string_view text, Index features, bool has_spans) {
  std::vector<std::string> streams(1 + features);
  for_each_part(text, ' ', [&](std::string_view token) {
    const std::vector<std::string_view> parts = split_features(token, features);
    streams[0] += (has_spans ? Codec::listed_form(parts[0]) : std::string(parts[0])) + ' ';
    for (Index f = 1; f <= features; ++f) streams[f].append(parts[f]) += ' ';
  });
  return streams;
}

}  // namespace

std::string feature_dict_name(const std::string& prefix, Side side, Index feature) {
  return fmt::format("{}.{}_feature_{}.dict", prefix, kSideNames[side], feature + 1);
}

CodecBuilder::CodecBuilder(const PreprocessOptions& options, BySide<Index> features,
                           ThreadPool& pool)
    : options_(options), pool_(pool), features_lag_(options.time_shift_feature) {
  if (!options.vocab_from.empty()) {
    take_over(options.vocab_from);
    return;
  }
  for (const Side side : sides()) draft_side(side, features[side]);
  if (features_[kSource].empty() && features_[kTarget].empty() &&
      !options.features_vocabs_prefix.empty())
    log::warning("The text has no word features, so -features_vocabs_prefix has no effect.");
  if (features_[kTarget].empty() && !std::exchange(features_lag_, true))
    log::warning("The target has no word features, so -time_shift_feature has no effect.");
}

void CodecBuilder::draft_side(Side side, Index features) {
  const PreprocessOptions::Language& language = options_.language(side);
  const ReadOptions& reading = options_.corpus.reading;
  Tokenizer::Parts parts = language.tokenizer.open(options_.normalization, reading);
  parts.given_features = features;
  tokenizers_[side] = Tokenizer(std::move(parts));

  if (std::ssize(words_) == words_of(side)) {
    words_.push_back({options_.share_vocab ? "shared" : kSideNames[side], TokenCounts(pool_),
                      language.vocabulary_limits()});
    if (!language.vocab.empty()) words_.back().given = read_dict(language.vocab, reading);
    samples_.emplace_back(options_.subword_sample_mib.value_or(PreprocessOptions::kSubwordSampleMib)
                              << 20,
                          Random(options_.seed.value_or(PreprocessOptions::kSeed), side));
  }

  const Index count = tokenizers_[side].features();
  if (std::max(std::ssize(language.feat_vocab_sizes), std::ssize(language.feat_min_frequencies)) >
      count)
    throw InputError(
        "The {} has {} features, and more limits are given. Give one for the words, then one for "
        "each feature.",
        kSideNames[side], count);
  for (Index f = 0; f < count; ++f) {
    features_[side].push_back({fmt::format("{} feature {}", kSideNames[side], f + 1),
                               TokenCounts(pool_), language.feature_limits(f)});
    if (!options_.features_vocabs_prefix.empty())
      features_[side].back().given =
          read_dict(feature_dict_name(options_.features_vocabs_prefix, side, f), reading);
  }
}

void CodecBuilder::take_over(const std::string& path) {
  const Archive archive = Archive::of_any_format(path);
  for (const Side side : sides()) {
    const Codec codec = Codec::load(archive, kSideNames[side]);
    if (codec.form().frame_size > 0)
      throw InputError("'{}' reads vectors, not words. Add -data_type feattext.", path);
    tokenizers_[side] = codec.tokenizer();
    features_lag_ = codec.features_lag();
    words_.push_back({kSideNames[side], TokenCounts(pool_), {}, codec.vocabulary()});
    for (const Vocabulary& values : codec.features())
      features_[side].push_back(
          {fmt::format("{} feature {}", kSideNames[side], features_[side].size() + 1),
           TokenCounts(pool_),
           {},
           values});
  }
}

void CodecBuilder::sample(const SentencePair& pair) {
  for (const Side side : sides()) {
    const Index features = tokenizers_[side].features();
    samples_[words_of(side)].add(
        features == 0 ? pair.text[side]
                      : streams_of(with_single_spaces(pair.text[side]), features, false)[0]);
  }
}

void CodecBuilder::learn_subwords() {
  std::vector<std::optional<SubwordModel>> models(samples_.size());
  const CallerStop* stop = CallerStop::current();
  pool_.for_each(std::ssize(models),
                 [&](Index i) { models[i] = learn_subwords(samples_[i], words_[i].name, stop); });
  for (const Side side : sides()) {
    Tokenizer::Parts parts = tokenizers_[side].parts();
    parts.subwords = models[words_of(side)];
    tokenizers_[side] = Tokenizer(std::move(parts));
  }
}

SubwordModel CodecBuilder::learn_subwords(LineSample& sample, const std::string& name,
                                          const CallerStop* stop) const {
  std::vector<std::string> lines = sample.take();
  for (std::string& line : lines) line = tokenizers_[kTarget].normalize(line);
  if (std::ssize(lines) < sample.lines_seen())
    log::info("Learning the {} subwords from a sample of {} out of {} lines.", name, lines.size(),
              sample.lines_seen());
  else
    log::info("Learning the {} subwords from all {} lines{}.", name, lines.size(),
              options_.seed ? ", so -seed has no effect" : "");

  const Index size = options_.subword_size.value_or(PreprocessOptions::kSubwordSize);
  const auto learned = std::make_shared<std::optional<SubwordModel>>();
  run_unless_stopped(stop, [learned, lines = std::move(lines), kind = options_.subword, size] {
    *learned = SubwordModel::learn(lines, kind, size);
  });
  SubwordModel model = std::move(**learned);
  if (model.size() < size && options_.subword != SubwordKind::character)
    log::info("The text yields only {} {} subwords, not {}.", model.size(), name, size);
  return model;
}

void CodecBuilder::count(const std::vector<const SentencePair*>& pairs) {
  for (const Side side : sides()) {
    const Tokenizer& tokenizer = tokenizers_[side];
    const bool is_plain = tokenizer.features() == 0 && !tokenizer.has_rules();
    std::vector<std::vector<std::string>> streams(is_plain ? 0 : pairs.size());
    pool_.for_each(std::ssize(streams), [&](Index i) {
      streams[i] = streams_of(pairs[i]->text[side], tokenizer.features(), tokenizer.has_rules());
    });

    for (Index stream = 0; stream <= tokenizer.features(); ++stream) {
      Draft& draft = stream == 0 ? words_[words_of(side)] : features_[side][stream - 1];
      if (draft.given) continue;
      std::vector<std::string_view> lines(pairs.size());
      for (std::size_t i = 0; i < pairs.size(); ++i)
        lines[i] = is_plain ? pairs[i]->text[side] : streams[i][stream];
      draft.counts.add(lines);
    }
  }
}

BySide<Codec> CodecBuilder::finish(const InputForm& form) {
  for (const Side side : sides())
    if (tokenizers_[side].has_subwords()) {
      words_[words_of(side)].counts.add_characters();
      words_[words_of(side)].limits = {};
    }
  std::vector<Vocabulary> words;
  words.reserve(words_.size());
  for (const Draft& draft : words_) words.push_back(draft.finish());

  const auto codec_of = [&](Side side) {
    FeatureVocabularies features{.lag = side == kSource || features_lag_};
    for (const Draft& draft : features_[side]) features.list.push_back(draft.finish());
    return Codec(words[words_of(side)], tokenizers_[side], std::move(features),
                 side == kSource ? form : InputForm{});
  };
  if (form.frame_size > 0)
    return {Codec(Vocabulary(std::vector<std::string>()), {}, {}, form), codec_of(kTarget)};
  return {codec_of(sides()[0]), codec_of(kTarget)};
}

Vocabulary CodecBuilder::Draft::finish() const {
  Vocabulary vocabulary = given ? *given : counts.vocabulary(limits);
  if (vocabulary.size() == std::ssize(kSpecialTokens))
    throw InputError(
        "The {} vocabulary is empty: no word occurs {} or more times. Lower the minimum "
        "frequency, or give more text.",
        name, std::max<Index>(limits.min_frequency, 1));
  log::info("The {} vocabulary has {} tokens, {} of them special.", name, vocabulary.size(),
            kSpecialTokens.size());
  return vocabulary;
}

}  // namespace onmt
