#include "onmt/train/inherited_codecs.h"

#include <set>

#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/data/recoder.h"
#include "onmt/text/language.h"
#include "onmt/text/language_tag.h"
#include "onmt/text/subword_learner.h"
#include "onmt/text/token_counts.h"

namespace onmt {
namespace {

constexpr Index kSampledPairs = 100'000;
// A rarer piece would not be learned well enough to make up for the pieces that it replaces.
constexpr Index kMinPieceCount = 30;
constexpr Index kMaxNewPieces = 8000;
constexpr Index kMaxNewWords = 50'000;

// The text of one side, or of both if they share a tokenizer.
std::vector<std::string> sampled_text(const Corpora& data, const Tokenizer& tokenizer,
                                      std::span<const Side> sides) {
  std::vector<std::string> lines;
  for (const TokenPair& pair : data.sample(kSampledPairs))
    for (const Side side : sides)
      lines.push_back(tokenizer.normalize(
          text_of(side == kSource ? pair.source : pair.target, data.first().codecs()[side])));
  return lines;
}

std::vector<std::string> frequent_tokens(const std::vector<std::string>& lines,
                                         const Tokenizer& tokenizer,
                                         const VocabularyLimits& limits) {
  ThreadPool pool(1);
  TokenCounts counts(pool);
  for (const std::string& line : lines) {
    const std::string tokens = tokenizer.tokenize(line);
    counts.add(std::array<std::string_view, 1>{tokens});
  }
  const Vocabulary found = counts.vocabulary(limits);
  std::vector<std::string> tokens;
  for (auto id = TokenId(kSpecialTokens.size()); id < found.size(); ++id)
    tokens.push_back(Codec::listed_form(found.token(id)));
  return tokens;
}

// A character is learned far sooner as one new token than as bytes, which the model has learned
// never to write.
Codec with_new_characters(const Codec& known, const std::vector<std::string>& lines) {
  const Codec with_bytes = known.with_byte_fallback();
  std::set<std::string> characters;
  for (const std::string& line : lines) {
    std::vector<std::string> bytes;
    for (const TokenId id : with_bytes.look_up(known.tokenizer().tokenize(line)))
      if (with_bytes.is_fallback(id)) bytes.emplace_back(with_bytes.vocabulary().token(id));
    for_each_character(SubwordModel::escaped(SubwordModel::join(bytes)), [&](std::string_view one) {
      if (!is_blank(one)) characters.emplace(one);
    });
  }
  if (characters.empty()) return known;
  // An imported model knows <unk>, and its own toolkit has no byte pieces.
  if (known.tokenizer().parts().imported_rules.keeps_unknown_pieces)
    return known.with_added_characters({characters.begin(), characters.end()});
  return with_bytes.with_vocabulary(
      with_bytes.vocabulary().followed_by({characters.begin(), characters.end()}));
}

Codec with_more_subwords(const Codec& known, const std::vector<std::string>& lines) {
  std::vector<std::string> untagged = lines;
  for (std::string& line : untagged) line.erase(0, language_tag_in(line, known.tokenizer()).size());
  Tokenizer::Parts parts = known.tokenizer().parts();
  parts.subwords = extend_subwords(*parts.subwords, untagged, kMaxNewPieces, kMinPieceCount);
  const Tokenizer tokenizer(std::move(parts));

  // A piece that mostly ends up inside longer ones is left out, and written with its parts.
  std::vector<std::string> tokens =
      frequent_tokens(lines, tokenizer, {.min_frequency = kMinPieceCount / 3});
  for (const std::string& token : frequent_tokens(lines, tokenizer, {})) {
    if (!leading_tag(token).empty()) tokens.push_back(token);
    if (SubwordModel::is_byte(token)) continue;
    for_each_character(token, [&](std::string_view character) { tokens.emplace_back(character); });
  }
  return known.with_tokenizer(tokenizer)
      .with_vocabulary(known.vocabulary().followed_by(tokens))
      .with_byte_fallback();
}

class CodecInheritance {
 public:
  CodecInheritance(const ModelFile& model_file, const Corpora& data, VocabularyUpdate update,
                   bool may_grow)
      : path_(model_file.archive().path()),
        architecture_(model_file.architecture()),
        data_(data),
        known_{Codec::load(model_file.archive(), "source"),
               Codec::load(model_file.archive(), "target")},
        wanted_(data.first().codecs()),
        update_(update),
        may_grow_(may_grow) {}

  BySide<Codec> codecs() const {
    if (!architecture_.has_encoder())
      return {wanted_[kSource], with_language_and_form(kTarget, inherit(kTarget))};
    const Codec source = inherit(kSource);
    const bool is_joint = update_ != VocabularyUpdate::replace && sides_like(kSource).size() == 2;
    BySide<Codec> codecs = {source, is_joint ? known_[kTarget] : inherit(kTarget)};
    if (is_joint && !(source == known_[kSource])) codecs[kTarget] = source;
    // A vocabulary that the sides share must stay shared.
    if (update_ != VocabularyUpdate::replace &&
        known_[kSource].vocabulary() == known_[kTarget].vocabulary() &&
        codecs[kSource].vocabulary().starts_with(known_[kSource].vocabulary()) &&
        codecs[kTarget].vocabulary().starts_with(known_[kTarget].vocabulary()) &&
        architecture_.share_embeddings) {
      const Vocabulary both = merged(codecs[kSource], codecs[kTarget].vocabulary()).vocabulary();
      for (Codec& codec : codecs) codec = codec.with_vocabulary(both);
    }
    codecs = {with_language_and_form(kSource, codecs[kSource]),
              with_language_and_form(kTarget, codecs[kTarget])};
    return architecture_.translates() ? with_direction(codecs) : codecs;
  }

 private:
  // A multilingual pretrained model is told the data's pair, which becomes its default.
  BySide<Codec> with_direction(BySide<Codec> codecs) const {
    auto& [source, target] = codecs;
    if (source.prompts() == nullptr &&
        !source.tokenizer().parts().imported_rules.reads_language_tag)
      return codecs;
    const LanguagePair pair = {wanted_[kSource].language(), wanted_[kTarget].language()};
    if (source.prompts() == nullptr) {
      const auto tagged = Directions(source, known_[kTarget]).find({"", pair[kTarget]});
      if (tagged && source.tokenizer().parts().imported_rules.prefix.empty())
        source = tagged->source;
      return codecs;
    }
    source = with_prompt_for(pair, source, target);
    const Directions directions(source, target);
    if (!directions.is_multilingual()) return codecs;
    const std::optional<Direction> found = directions.find(pair);
    if (!found)
      throw InputError(
          "'{}' translates {}, and '{}' is for none of those pairs. Prepare it with -src_lang and "
          "-tgt_lang; a related language's code can stand for one that the model lacks.",
          path_, directions.pairs_in_words(), data_.first().path());
    if (found->lacks_prompt)
      log::warning(
          "The data's languages are not known, so each source must bring its own instruction. "
          "Otherwise prepare it with -src_lang and -tgt_lang.");
    else
      for (const Side side : kSides)
        codecs[side] = codecs[side].with_language(found->languages[side]);
    return codecs;
  }

  void check_inputs(Side side) const {
    const Codec& known = known_[side];
    const Codec& wanted = wanted_[side];
    if (known.input_form().frame_size != wanted.input_form().frame_size)
      throw InputError(
          "'{}' reads frames of {} numbers, and '{}' has {}; 0 means words. Start a new run.",
          path_, known.input_form().frame_size, data_.first().path(),
          wanted.input_form().frame_size);
    if (known.features() != wanted.features() || known.features_lag() != wanted.features_lag())
      throw InputError(
          "'{0}' and '{1}' have different {2} features. Prepare the data with 'onmt-preprocess "
          "-vocab_from {0}'.",
          path_, data_.first().path(), kSideNames[side]);
  }

  Codec inherit(Side side) const {
    check_inputs(side);
    const Codec& known = known_[side];
    const Codec& wanted = wanted_[side];
    const bool has_subwords = known.tokenizer().has_subwords();
    // A tagger needs one token for each tag.
    const bool can_split_again = keeps_text(wanted) && architecture_.has_decoder();
    if (update_ == VocabularyUpdate::merge && can_split_again) return grown(side);
    if (update_ == VocabularyUpdate::replace && can_split_again && !has_subwords)
      return grown(side);

    if (update_ == VocabularyUpdate::none && can_split_again)
      return may_grow_ && has_subwords
                 ? with_new_characters(with_tags(known, wanted.tokenizer().tags()),
                                       sampled_text(data_, known.tokenizer(), sides_like(side)))
                 : known;

    if (update_ != VocabularyUpdate::replace && known.extends(wanted)) return known;
    if (update_ == VocabularyUpdate::none) {
      if (may_grow_ && has_subwords && wanted.extends(known)) return wanted;
      throw InputError(
          "'{0}' and '{1}' have different {2} vocabularies, so their ids mean different words. "
          "Prepare the data with 'onmt-preprocess -vocab_from {0}', or start a new run from the "
          "model, with -update_vocab and without -continue.",
          path_, data_.first().path(), kSideNames[side]);
    }
    if (has_subwords && !wanted.tokenizer().has_subwords())
      throw InputError(
          "'{0}' has subwords and '{1}' has words, so nearly all that the model knows would be "
          "lost. Prepare the data with 'onmt-preprocess -vocab_from {0}'.",
          path_, data_.first().path());
    if (!(known.tokenizer() == wanted.tokenizer()))
      log::warning(
          "The data's {} text is tokenized differently from the model's. Only tokens with the same "
          "spelling keep their weights.",
          kSideNames[side]);
    return update_ == VocabularyUpdate::merge ? merged(wanted, known.vocabulary()) : wanted;
  }

  // `side`, or both sides if the model shares one codec between them.
  std::span<const Side> sides_like(Side side) const {
    const bool is_joint = architecture_.share_embeddings && known_[kSource] == known_[kTarget] &&
                          keeps_text(wanted_[kSource]) && keeps_text(wanted_[kTarget]);
    return is_joint ? std::span<const Side>(kSides) : std::span(&kSides[side], 1);
  }

  // The model's tokenizer, with what the data's text adds to it.
  Codec grown(Side side) const {
    const Codec& known = known_[side];
    const std::vector<std::string> lines = sampled_text(data_, known.tokenizer(), sides_like(side));
    if (known.tokenizer().has_subwords())
      return with_more_subwords(with_tags(known, wanted_[side].tokenizer().tags()), lines);

    const std::vector<std::string> words =
        frequent_tokens(lines, known.tokenizer(), {.size = kMaxNewWords});
    const Vocabulary kept = update_ == VocabularyUpdate::merge
                                ? known.vocabulary()
                                : Vocabulary(std::vector<std::string>());
    return known.with_vocabulary(kept.followed_by(words));
  }

  // Takes the data's language and column layout, where the data has them.
  Codec with_language_and_form(Side side, const Codec& codec) const {
    const Codec& known = known_[side];
    const Codec& wanted = wanted_[side];
    const bool differs = languages_differ(known.language(), wanted.language());
    const bool is_multilingual = known.language() == kMultipleLanguages ||
                                 wanted.language() == kMultipleLanguages ||
                                 (differs && !wanted_[kSource].tokenizer().tags().empty());
    if (differs && !is_multilingual && known_[kSource].prompts() == nullptr)
      log::warning("The {} language of '{}' is {}, and the data's is {}. Check its direction.",
                   kSideNames[side], path_, known.language(), wanted.language());
    const std::string& language = wanted.language().empty() ? known.language() : wanted.language();
    return codec
        .with_form(wanted.input_form().columns.empty() ? known.input_form() : wanted.input_form())
        .with_language(is_multilingual ? kMultipleLanguages : language);
  }

  std::string path_;
  Architecture architecture_;
  const Corpora& data_;
  BySide<Codec> known_;          // The model's codecs.
  const BySide<Codec>& wanted_;  // The data's codecs.
  VocabularyUpdate update_;
  bool may_grow_;
};

}  // namespace

BySide<Codec> inherit_codecs(const ModelFile& model_file, const Corpora& data,
                             VocabularyUpdate update, bool may_grow) {
  return CodecInheritance(model_file, data, update, may_grow).codecs();
}

}  // namespace onmt
