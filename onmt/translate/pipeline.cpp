#include "onmt/translate/pipeline.h"

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/text/language.h"

namespace onmt {
namespace {

DecodingOptions decoding_for(const PipelineOptions& options, const ModelFile& file,
                             const Settings& given) {
  DecodingOptions chosen{.n_best = options.decoding.n_best,
                         .keeps_attention = options.decoding.keeps_attention,
                         .lm_weight = options.decoding.lm_weight};
  chosen = with_settings(with_settings(chosen, file.decoding()), given);
  if (!options.phrase_table.empty())
    chosen.phrase_table =
        std::make_shared<PhraseTable>(read_phrase_table(options.phrase_table, options.reading));
  const RandomSamplingOptions& sampling = options.sampling;
  if (sampling.top_k == 0 && sampling.top_p == 0 && sampling.temperature == 1) return chosen;

  for (const char* name : {"beam_prune", "eos_norm", "glossary", "protect"})
    if (given.contains(name))
      throw InputError("-{} works only with beam search, not with sampling. Leave one of them out.",
                       name);
  chosen.sampling = {sampling.temperature, std::max<Index>(sampling.top_k, 0), sampling.top_p};
  chosen.eos_norm = 0;
  if (!given.contains("beam_size")) chosen.beam_size = chosen.n_best;
  return chosen;
}

DeviceOptions device_for_search(DeviceOptions device, const Settings& given) {
  device.searches = true;
  device.chooses_gpu_precision = !given.contains("precision");
  return device;
}

// Two-digit numbers to stand in for protected spans; those of the fewest tokens come first.
// Numbers below 13 are left out, because models write them as words.
std::vector<std::string> stand_ins_for(const Codec& source, const Codec& target) {
  std::vector<std::pair<Index, std::string>> by_cost;
  for (int number = 13; number < 100; ++number) {
    const std::string text = std::to_string(number);
    Index cost = 0;
    for (const Codec* codec : {&source, &target})
      for (const TokenId id : codec->encode(text).ids) cost += codec->is_fallback(id) ? 10 : 1;
    by_cost.emplace_back(cost, text);
  }
  std::ranges::sort(by_cost);
  std::vector<std::string> texts;
  texts.reserve(by_cost.size());
  for (auto& [cost, text] : by_cost) texts.push_back(std::move(text));
  return texts;
}

// BART has no languages, and T5 without languages follows whatever instruction a text brings.
bool translates(const Codec& source, const Directions& offered, const Direction& direction) {
  return source.prompts() == nullptr || (offered.knows_languages() && !direction.lacks_prompt);
}

bool is_split_into_subwords(std::string_view text) {
  return std::ranges::any_of(
      std::array<std::string_view, 3>{kWordMark, "@@ ", kJoiner},
      [&](std::string_view marker) { return text.find(marker) != std::string_view::npos; });
}

}  // namespace

void RandomSamplingOptions::describe(OptionSet& v) {
  v.group("Sampling, in place of search");
  v("random_sampling_topk", top_k,
    "Sample each token from this many most likely ones; -1 samples from all.", between(-1, 10000))
      .alias("top_k");
  v("random_sampling_topp", top_p,
    "Sample from the most likely tokens whose probabilities add up to this.", between(0, 1))
      .alias("top_p");
  v("random_sampling_temp", temperature, "Divide the logits by this before sampling.", at_least(0))
      .alias("temperature");
  v("seed", seed, "The random seed for sampling.");
}

void PipelineOptions::describe_languages(OptionSet& v) {
  v.group("Languages");
  v("src_lang", languages[kSource],
    "The source's language, such as en or pt-BR. By default, the document's or the model's.");
  v("tgt_lang", languages[kTarget], "The target's language, for a model that has several.");
}

void PipelineOptions::describe_shared(OptionSet& v) {
  using Use = EnsembleOptions::ShortlistUse;
  v.group("Checks and memory");
  v("raw", raw,
    "Give the model's own output: lines are not split or protected, and nothing is checked.");
  v("translation_memory", translation_memory,
    "TMX, XLIFF, PO or TSV files. A sentence that is found there gets its stored translation.");
  v.group("Speed");
  v("quantize", ensemble.quantize,
    "Convert the weights to int8 while loading, which is faster on a CPU.",
    Choices<Quantization>{{"none", Quantization::none}, {"int8", Quantization::int8}});
  v("shortlist", ensemble.shortlist,
    "Use the model's shortlist. auto does so if it has one and runs on a CPU; yes fails without "
    "one.",
    Choices<Use>{{"auto", Use::if_stored}, {"yes", Use::yes}, {"no", Use::no}})
      .as_switch("yes", "no");
  device.describe(v);
}

void suit_document(Document& document, std::shared_ptr<const Direction> direction,
                   JobOptions& options) {
  PassageOptions& passage = options.passage;
  passage.splits_sentences = !options.keeps_lines_whole;
  passage.protect_all();
  passage.protect.doubtful_placeholders =
      passage.protect.doubtful_placeholders || document.format->holds_messages;
  if (passage.language.empty()) passage.language = document.source_language;
  if (document.target_language.empty()) document.target_language = direction->languages[kTarget];
  options.direction = std::move(direction);
  options.wants_words = false;
}

Pipeline::Pipeline(const EnsembleFiles& files, const PipelineOptions& options,
                   const Settings& given)
    : is_raw_(options.raw),
      decoding_(decoding_for(options, files.models[0], given)),
      search_(files, device_for_search(options.device, given), decoding_),
      directions_(source(), target()) {
  if (!options.translation_memory.empty()) read_memory(options);
}

void Pipeline::read_memory(const PipelineOptions& options) {
  memory_languages_ = directions_.choose(options.languages).languages;
  if (directions_.is_multilingual() && memory_languages_[kTarget].empty())
    throw InputError(
        "A memory is for one pair of languages. Name it, with -src_lang and -tgt_lang.");
  for (const std::string& path : options.translation_memory)
    memory_.read(path, memory_languages_, options.reading);
  if (memory_.size() == 0)
    log::warning(
        "The translation memory holds no translations. Fuzzy entries and machine drafts do not "
        "count.");
  else
    log::info("The translation memory has {} entries.", memory_.size());
}

bool Pipeline::memory_serves(const Direction& direction) const {
  return memory_.size() > 0 &&
         (!directions_.is_multilingual() || direction.languages == memory_languages_);
}

std::shared_ptr<const Direction> Pipeline::direction(const LanguagePair& languages) const {
  auto chosen = std::make_shared<const Direction>(directions_.choose(languages));
  if (chosen->lacks_prompt && source().prompts() != nullptr)
    std::call_once(has_warned_of_prompt_, [&] {
      log::warning(
          "No languages are chosen, so each text must bring its own instruction. With -src_lang "
          "and -tgt_lang, the model translates {}.",
          directions_.pairs_in_words());
    });
  return chosen;
}

LanguagePair Pipeline::known_languages(const LanguagePair& wanted) const {
  const std::optional<Direction> found = directions_.find(wanted);
  return found ? found->languages : wanted;
}

bool Pipeline::has_plain_text_model() const {
  return source().input_form().frame_size == 0 &&
         source().tokenizer().parts().given_features == 0 &&
         target().tokenizer().parts().given_features == 0;
}

void Pipeline::check(const PassageOptions& passage) const {
  if (decoding_.sampling && (passage.glossary || passage.protect.any()))
    throw InputError("Glossaries and -protect work only with beam search, not with sampling.");
  if (!passage.is_plain() && !has_plain_text_model())
    throw InputError(
        "Glossaries, protected spans and documents need a model of plain text, and this one takes "
        "vectors or word features. Give it a sentence a line, without those options.");
}

bool Pipeline::is_raw(const Direction& direction) const {
  const auto has_subwords = [](const Codec& codec) {
    return codec.tokenizer().has_subwords() || codec.tokenizer().parts().codes;
  };
  return is_raw_ || decoding_.sampling || !has_plain_text_model() || !has_subwords(source()) ||
         !has_subwords(target()) || !translates(source(), directions_, direction);
}

void Pipeline::add_defaults(JobOptions& options) const {
  PassageOptions& passage = options.passage;
  passage.splits_sentences = passage.splits_sentences || !options.keeps_lines_whole;
  passage.protect_all();
  passage.knows = [&codec = source()](std::string_view character) {
    if (codec.vocabulary().id(character) != kUnknown) return true;
    const std::vector<TokenId> ids = codec.encode(character).ids;
    return std::ranges::none_of(ids, [&](TokenId id) { return codec.is_fallback(id); });
  };
}

// Past this many tokens, a line's translation would not fit the usual length limit.
Index Pipeline::raw_length_limit(const Direction& direction) const {
  if (!translates(source(), directions_, direction) || source().input_form().frame_size > 0)
    return INT64_MAX;
  return std::max(decoding_.max_sent_length, DecodingOptions{}.max_sent_length);
}

void Pipeline::fit_to_model(PassageOptions& passage, Index max_tokens) const {
  passage.stand_ins = [this] {
    std::call_once(has_stand_ins_, [this] { stand_ins_ = stand_ins_for(source(), target()); });
    return std::span<const std::string>(stand_ins_);
  };
  // A sentence's translation must have room within the length limit.
  if (passage.splits_sentences)
    max_tokens = std::min(max_tokens, std::max<Index>(decoding_.max_sent_length / 2, 16));
  const Tokenizer::ImportedRules& rules = source().tokenizer().parts().imported_rules;
  if (rules.reads_language_tag || !rules.tags.empty()) --max_tokens;  // Room for the language tag.
  passage.fits = [this, max_tokens](std::string_view text) {
    return std::ssize(text) < max_tokens || std::ssize(source().encode(text).ids) <= max_tokens;
  };
}

TextJob Pipeline::prepare(const SourceText& source, JobOptions options, Index number,
                          std::string prefix, std::optional<EncodedText> encoded) const {
  check(options.passage);
  if (!options.direction) options.direction = direction({});
  const Direction& direction = *options.direction;
  const bool uses_memory = memory_serves(direction) && prefix.empty();
  std::optional<std::string> stored;
  if (uses_memory)
    stored =
        memory_.find(source.stored_form.empty() ? source.text : source.stored_form, source.context);
  for (const std::optional<std::string>& found : {stored, source.known})
    if (found && (!source.admits || source.admits(*found))) return TextJob(*found);

  PassageOptions& passage = options.passage;
  if (passage.language.empty()) passage.language = direction.languages[kSource];
  options.is_raw =
      options.is_raw || is_raw(direction) || !prefix.empty() || is_split_into_subwords(source.text);
  if (!options.is_raw) add_defaults(options);
  if (!passage.splits_sentences)
    options.max_source_length = std::min(options.max_source_length, raw_length_limit(direction));
  if (passage.is_plain()) {
    if (!encoded) encoded = direction.source.encode(source.text);
    passage.splits_sentences =
        std::ssize(encoded->ids) > options.max_source_length && has_plain_text_model();
  }
  if (!passage.is_plain()) fit_to_model(passage, options.max_source_length);

  TextJob job(source.text, direction.source, options, number, std::move(prefix),
              std::move(encoded));
  if (uses_memory) job.recall(memory_, options.n_best > 0 ? options.n_best : decoding_.n_best);
  return job;
}

}  // namespace onmt
