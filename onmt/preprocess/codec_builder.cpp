#include "onmt/preprocess/codec_builder.h"

#include <cmath>

#include "onmt/base/caller_stop.h"
#include "onmt/base/log.h"
#include "onmt/base/stopwatch.h"
#include "onmt/base/unicode.h"
#include "onmt/io/archive.h"
#include "onmt/text/dict_file.h"
#include "onmt/text/features.h"
#include "onmt/text/language_tag.h"
#include "onmt/text/subword_learner.h"

namespace onmt {
namespace {

// Splits tokens with features into parallel lines: one of the words, then one for each feature.
std::vector<std::string> streams_of(std::string_view text, Index features, bool has_spans) {
  std::vector<std::string> streams(1 + features);
  for_each_part(text, ' ', [&](std::string_view token) {
    const std::vector<std::string_view> parts = split_features(token, features);
    streams[0] += (has_spans ? Codec::listed_form(parts[0]) : std::string(parts[0])) + ' ';
    for (Index f = 1; f <= features; ++f) streams[f].append(parts[f]) += ' ';
  });
  return streams;
}

// The default number of subwords grows with the cube root of the text: 4,000 for 4 MB, and 32,000
// for 2 GB. The characters of a large alphabet are added to that.
Index subword_size_for(Index corpus_bytes, Index characters) {
  constexpr Index kStep = 500;
  constexpr Index kSmallAlphabet = 200;
  const Index size = kStep * std::llround(25 * std::cbrt(double(corpus_bytes)) / kStep);
  return std::clamp<Index>(size, kStep, 32'000) + std::max<Index>(characters - kSmallAlphabet, 0);
}

std::string without_tags(std::string line, const Tokenizer& tokenizer) {
  std::size_t start = 0;
  while (const std::size_t size =
             language_tag_in(std::string_view(line).substr(start), tokenizer).size())
    start = std::min(line.find_first_not_of(' ', start + size), line.size());
  return line.erase(0, start);
}

}  // namespace

std::string feature_dict_name(const std::string& prefix, Side side, Index feature) {
  return fmt::format("{}.{}_feature_{}.dict", prefix, kSideNames[side], feature + 1);
}

CodecBuilder::CodecBuilder(const PreprocessOptions& options, BySide<Index> features,
                           ThreadPool& pool)
    : options_(options),
      pool_(pool),
      features_lag_(options.time_shift_feature),
      is_shared_(options.share_vocab) {
  if (!options.vocab_from.empty()) {
    inherit_codecs(options.vocab_from);
    return;
  }
  for (const Side side : sides()) set_up_side(side, features[side]);
  if (features_[kSource].empty() && features_[kTarget].empty() &&
      !options.features_vocabs_prefix.empty())
    log::warning("The text has no word features, so -features_vocabs_prefix has no effect.");
  if (features_[kTarget].empty() && !features_lag_) {
    log::warning("The target has no word features, so -time_shift_feature has no effect.");
    features_lag_ = true;
  }
}

void CodecBuilder::set_up_side(Side side, Index features) {
  const PreprocessOptions::Language& language = options_.language(side);
  const ReadOptions& reading = options_.corpus.reading;
  Tokenizer::Parts parts = language.tokenizer.open(options_.normalization, reading);
  parts.given_features = features;
  tokenizers_[side] = Tokenizer(std::move(parts));

  if (std::ssize(words_) == vocabulary_of(side)) {
    words_.push_back({is_shared_ ? "shared" : kSideNames[side], TokenCounts(pool_),
                      language.vocabulary_limits()});
    if (!language.vocab.empty()) words_.back().given = read_dict(language.vocab, reading);
  }

  const Index count = tokenizers_[side].features();
  if (std::max(std::ssize(language.feat_vocab_sizes), std::ssize(language.feat_min_frequencies)) >
      count)
    throw InputError(
        "The {} has {} features, and more limits are given. Give one for the words, then one for "
        "each feature.",
        kSideNames[side], count);
  for (Index f = 0; f < count; ++f) {
    VocabularyBuilder& builder = add_feature(side, language.feature_limits(f));
    const std::string& prefix = options_.features_vocabs_prefix;
    if (!prefix.empty()) builder.given = read_dict(feature_dict_name(prefix, side, f), reading);
  }
}

CodecBuilder::VocabularyBuilder& CodecBuilder::add_feature(Side side,
                                                           const VocabularyLimits& limits) {
  const auto name = fmt::format("{} feature {}", kSideNames[side], features_[side].size() + 1);
  features_[side].push_back({name, TokenCounts(pool_), limits});
  return features_[side].back();
}

void CodecBuilder::inherit_codecs(const std::string& path) {
  const Archive archive = Archive::of_any_format(path);
  for (const Side side : sides()) {
    const Codec codec = Codec::load(archive, kSideNames[side]);
    if (codec.input_form().frame_size > 0)
      throw InputError("'{}' reads vectors, not words. Add -data_type feattext.", path);
    inherited_[side] = codec;
    tokenizers_[side] = codec.tokenizer();
    features_lag_ = codec.features_lag();
    words_.push_back({kSideNames[side], TokenCounts(pool_), {}, codec.vocabulary()});
    for (const Vocabulary& values : codec.features()) add_feature(side, {}).given = values;
  }
}

void CodecBuilder::add_tags(const TextSurvey& survey) {
  for (const Side side : sides()) {
    std::optional<Codec>& codec = inherited_[side];
    if (!codec || codec->tokenizer().tags().empty() || sides().size() == 1) continue;
    codec = with_tags(*codec, survey.tags());
    tokenizers_[side] = codec->tokenizer();
    words_[side].given = codec->vocabulary();
  }
}

// One sample for each vocabulary. The usual case of the source's words is learned on the way.
std::vector<LineSample> CodecBuilder::sample(PairStream& text) {
  const Index bytes = options_.subword_sample_mib.value_or(PreprocessOptions::kSubwordSampleMib)
                      << 20;
  std::vector<LineSample> samples;
  for (const Side side : sides().first(words_.size()))
    samples.emplace_back(bytes, Random(options_.seed.value_or(PreprocessOptions::kSeed), side));
  for (SentencePair pair; text.next(pair); throw_if_stopped())
    for (const Side side : sides()) {
      const Index features = tokenizers_[side].features();
      if (side == kSource && features == 0 && sides().size() > 1) source_case_.add(pair.text[side]);
      samples[vocabulary_of(side)].add(
          features == 0 ? pair.text[side]
                        : streams_of(with_single_spaces(pair.text[side]), features, false)[0]);
    }
  return samples;
}

void CodecBuilder::learn_subwords(PairStream& text, const TextSurvey& survey) {
  if (options_.chooses_sharing && words_.size() > 1) {
    if (survey.shares_scripts()) {
      is_shared_ = true;
      words_.pop_back();
      words_[0].name = "shared";
    }
    log::info("{}", is_shared_
                        ? "The sides have one script, so they share their subwords. "
                          "-share_vocab false keeps them apart."
                        : "The sides have different scripts, so each gets its own subwords.");
  }
  const auto change_tokenizer = [&](Side side, const auto& change) {
    Tokenizer::Parts parts = tokenizers_[side].parts();
    change(parts);
    tokenizers_[side] = Tokenizer(std::move(parts));
  };
  const bool has_features = tokenizers_[kSource].features() + tokenizers_[kTarget].features() > 0;
  if (const auto tags = survey.tags(); !tags.empty() && !has_features) {
    log::info("{} tags, such as {}, stay whole.", tags.size(), tags[0]);
    for (const Side side : sides())
      if (vocabulary_of(side) == 0)
        change_tokenizer(side, [&](auto& parts) { parts.imported_rules.tags = tags; });
  }

  std::vector<LineSample> samples = sample(text);
  std::vector<Index> bytes(samples.size());
  for (const Side side : sides()) bytes[vocabulary_of(side)] += survey.bytes(side);
  std::vector<std::optional<SubwordModel>> models(samples.size());
  const CallerStop* stop = CallerStop::current();
  pool_.for_each(std::ssize(models), [&](Index i) {
    models[i] = learn_model(samples[i], bytes[i], words_[i].name, stop);
  });
  for (const Side side : sides())
    change_tokenizer(side, [&](auto& parts) { parts.subwords = models[vocabulary_of(side)]; });
  has_learned_ = true;
}

SubwordModel CodecBuilder::learn_model(LineSample& sample, Index corpus_bytes,
                                       const std::string& name, const CallerStop* stop) const {
  const Tokenizer& tokenizer = tokenizers_[sides()[0]];
  std::vector<std::string> lines = sample.take();
  for (std::string& line : lines) line = without_tags(tokenizer.normalize(line), tokenizer);
  const Index size = options_.subword_size
                         ? *options_.subword_size
                         : subword_size_for(corpus_bytes, smallest_subword_size(lines));
  if (std::ssize(lines) < sample.lines_seen())
    log::info("Learning the {} subwords from a sample of {} out of {} lines.", name, lines.size(),
              sample.lines_seen());
  else
    log::info("Learning the {} subwords from all {} lines{}.", name, lines.size(),
              options_.seed ? ", so -seed has no effect" : "");

  const SubwordKind kind =
      options_.subword == SubwordKind::automatic ? SubwordKind::bpe : options_.subword;
  const Stopwatch stopwatch;
  SubwordModel model = onmt::learn_subwords(std::move(lines), kind, size, name + " subwords", stop);
  if (model.size() < size && options_.subword_size && kind != SubwordKind::character)
    log::info("The text yields only {} {} subwords, not {}.", model.size(), name, size);
  log::info("Learned {} {} subwords in {:.1f} s.", model.size(), name, stopwatch.seconds());
  return model;
}

void CodecBuilder::note_unknown_characters(const std::vector<const SentencePair*>& pairs,
                                           Side side) {
  // A language model must keep the vocabulary of the model that it is fused with.
  if (!options_.byte_fallback || options_.corpus.data_type == DataType::monotext) return;
  const std::optional<Codec>& codec = inherited_[side];
  if (!codec || !codec->tokenizer().has_subwords() || codec->has_byte_fallback()) return;
  has_unknown_characters_[side] =
      has_unknown_characters_[side] || std::ranges::any_of(pairs, [&](const SentencePair* pair) {
        return std::ranges::count(codec->look_up(pair->text[side]), kUnknown) > 0;
      });
}

// Which sides get byte fallback. Subwords from -vocab_from get it only if the text has unknown
// characters, so that their vocabulary otherwise stays the same.
BySide<bool> CodecBuilder::sides_with_bytes() const {
  if (has_learned_ && options_.byte_fallback) {
    log::info("256 byte pieces come on top, for characters that the text lacks.");
    return {true, true};
  }
  BySide<bool> needs = has_unknown_characters_;
  const auto& [source, target] = inherited_;
  if (source && target && source->vocabulary() == target->vocabulary() &&
      source->tokenizer().has_subwords() && target->tokenizer().has_subwords())
    needs.fill(needs[kSource] || needs[kTarget]);
  for (const Side side : sides()) {
    if (needs[side])
      log::info("'{}' lacks some characters of the text, so its {} vocabulary gains byte pieces.",
                options_.vocab_from, kSideNames[side]);
    needs[side] = needs[side] || (inherited_[side] && inherited_[side]->has_byte_fallback());
  }
  return needs;
}

void CodecBuilder::count(const std::vector<const SentencePair*>& pairs) {
  for (const Side side : sides()) {
    note_unknown_characters(pairs, side);
    const Tokenizer& tokenizer = tokenizers_[side];
    const bool is_plain = tokenizer.features() == 0 && !tokenizer.has_rules();
    std::vector<std::vector<std::string>> streams(is_plain ? 0 : pairs.size());
    pool_.for_each(std::ssize(streams), [&](Index i) {
      streams[i] = streams_of(pairs[i]->text[side], tokenizer.features(), tokenizer.has_rules());
    });

    for (Index stream = 0; stream <= tokenizer.features(); ++stream) {
      VocabularyBuilder& builder =
          stream == 0 ? words_[vocabulary_of(side)] : features_[side][stream - 1];
      if (builder.given) continue;
      std::vector<std::string_view> lines(pairs.size());
      for (std::size_t i = 0; i < pairs.size(); ++i)
        lines[i] = is_plain ? pairs[i]->text[side] : streams[i][stream];
      builder.counts.add(lines);
    }
  }
}

BySide<Codec> CodecBuilder::finish(const InputForm& form, const BySide<std::string>& languages) {
  for (const Side side : sides())
    if (tokenizers_[side].has_subwords()) {
      words_[vocabulary_of(side)].counts.add_characters();
      words_[vocabulary_of(side)].limits = {};
    }
  std::vector<Vocabulary> words;
  words.reserve(words_.size());
  for (const VocabularyBuilder& builder : words_) words.push_back(builder.finish());

  const BySide<bool> has_bytes = sides_with_bytes();
  const auto codec_of = [&](Side side) {
    FeatureVocabularies features{.lag = side == kSource || features_lag_};
    for (const VocabularyBuilder& builder : features_[side])
      features.list.push_back(builder.finish());
    Codec codec(words[vocabulary_of(side)], tokenizers_[side], std::move(features),
                side == kSource ? form : InputForm{});
    if (has_bytes[side]) codec = codec.with_byte_fallback();
    if (side == kSource && inherited_[side] && inherited_[side]->truecaser() != nullptr)
      codec = codec.with_truecaser(*inherited_[side]->truecaser());
    else if (side == kSource)
      if (Truecaser learned = source_case_.finish(); !learned.words().empty())
        codec = codec.with_truecaser(std::move(learned));
    const bool inherits = languages[side].empty() && inherited_[side];
    return codec.with_language(inherits ? inherited_[side]->language() : languages[side]);
  };
  if (form.frame_size > 0)
    return {Codec(Vocabulary(std::vector<std::string>()), {}, {}, form), codec_of(kTarget)};
  return {codec_of(sides()[0]), codec_of(kTarget)};
}

Vocabulary CodecBuilder::VocabularyBuilder::finish() const {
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
