#include "onmt/preprocess/preprocess_options.h"

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/preprocess/length_filter.h"
#include "onmt/text/language.h"

namespace onmt {
namespace {

using Language = PreprocessOptions::Language;

void describe_vocabulary(OptionSet& v, Language& language, std::string_view side,
                         std::string_view noun) {
  v(fmt::format("{}_vocab_size", side), language.vocab_size,
    fmt::format("Most {} words kept; 0 keeps all. {} unless a frequency is given.", noun,
                PreprocessOptions::kVocabSize),
    at_least(0));
  v(fmt::format("{}_words_min_frequency", side), language.words_min_frequency,
    fmt::format("Keep only {} words that occur this often.", noun), at_least(0));
  v(fmt::format("{}_vocab", side), language.vocab,
    fmt::format("Take the {} vocabulary from this .dict file.", noun));
  v(fmt::format("{}_feat_vocab_sizes", side), language.feat_vocab_sizes,
    fmt::format("Most values kept of each {} feature. By default, all.", noun), at_least(0));
  v(fmt::format("{}_feat_min_frequencies", side), language.feat_min_frequencies,
    "Keep only values that occur this often.", at_least(0));
}

void refuse_together(const Settings& given, const std::string& first, const std::string& second,
                     std::string_view reason) {
  if (given.contains(first) && given.contains(second))
    throw InputError("-{} and -{} cannot apply together: {}. Remove one of them.", first, second,
                     reason);
}

void check_vocabulary(Settings given, const std::string& side) {
  // OpenNMT's saved configs list these default values, so they do not count as given.
  for (const auto& [limit, usual] :
       {std::pair{"_vocab_size", "50000"}, {"_words_min_frequency", "0"}})
    if (given.contains(side + limit) && given.at(side + limit).values[0] == usual)
      given.erase(side + limit);
  for (const std::string& limit : {side + "_vocab_size", side + "_words_min_frequency"}) {
    refuse_together(given, "subword", limit, "-subword_size sets the size of the vocabulary");
    refuse_together(given, "tok_" + side + "_sp_model", limit,
                    "the model's pieces are the vocabulary");
    refuse_together(given, "vocab_from", limit, "its vocabularies are used whole");
    refuse_together(given, side + "_vocab", limit, "a .dict file is used whole");
  }
  refuse_together(given, "vocab_from", side + "_vocab", "each names a vocabulary");
  refuse_together(given, "subword", side + "_vocab", "new subwords make their own vocabulary");
}

void check_corpus(const CorpusFiles& files, std::string_view name) {
  if (files.sides[kSource].size() != files.sides[kTarget].size())
    throw InputError(
        "-{0}_{1} is required: a file for each one of -{0}_{2}. A file that holds both sides goes "
        "after -{0}.",
        name, files.sides[kSource].size() < files.sides[kTarget].size() ? "src" : "tgt",
        files.sides[kSource].size() < files.sides[kTarget].size() ? "tgt" : "src");
}

void check_tokenizers(const PreprocessOptions& options) {
  const bool has_own =
      options.src.tokenizer != TokenizerOptions{} || options.tgt.tokenizer != TokenizerOptions{};
  if (has_own && (options.names_subwords() || !options.vocab_from.empty()))
    throw InputError("-{} brings its own tokenizers. Remove the -tok_ options.",
                     options.vocab_from.empty() ? "subword" : "vocab_from");
  if (!options.vocab_from.empty() &&
      (options.normalization != Normalization::nfc || !options.features_vocabs_prefix.empty() ||
       !options.time_shift_feature))
    throw InputError(
        "-vocab_from brings its own normalisation and features. Remove the options for those.");
}

void check_data_type(const PreprocessOptions& options, const Settings& given) {
  const DataType type = options.corpus.data_type;
  if (type == DataType::bitext) return;
  const Settings defaults = to_settings(PreprocessOptions{});
  const Settings of_formats = to_settings(options.corpus.format);
  for (const auto& [name, setting] : given) {
    const auto is_among = [&name = name](std::initializer_list<std::string_view> names) {
      return std::ranges::count(names, name) > 0;
    };
    const bool is_for_source_words = (name.starts_with("src_") && name != "src_seq_length") ||
                                     name.starts_with("tok_src_") || of_formats.contains(name) ||
                                     is_among({"share_vocab", "filter_untranslated", "test"});
    const bool is_unused = type == DataType::feattext
                               ? is_among({"train", "valid"})
                               : is_among({"train_src", "train_tgt", "valid_src", "valid_tgt",
                                           "src_seq_length", "max_length_ratio", "check_plength"});
    if ((is_for_source_words || is_unused) &&
        !(defaults.contains(name) && defaults.at(name).values == setting.values))
      throw InputError("-{} does not apply to -data_type {}. Remove it.", name,
                       type == DataType::feattext ? "feattext, whose vectors are in -train_src"
                                                  : "monotext, whose text is in -train");
  }
}

void check_files(const PreprocessOptions& options) {
  if (!options.train.is_given())
    throw InputError(
        "-train_src is required, with -train_tgt; or -train, for a file that holds both sides.");
  check_corpus(options.train, "train");
  check_corpus(options.valid, "valid");
  std::vector inputs = {options.src.vocab, options.tgt.vocab};
  for (const CorpusFiles* files : {&options.train, &options.valid, &options.test})
    for (const auto& paths : {files->whole, files->sides[kSource], files->sides[kTarget]})
      inputs.insert(inputs.end(), paths.begin(), paths.end());
  if (std::ranges::count(inputs, "-") + std::ranges::count(inputs, "/dev/stdin") > 1)
    throw InputError("Only one input can be standard input. Name files, or use <(command).");
  if (options.save_data.empty() || options.save_data == "-" || options.save_data.ends_with('/'))
    throw InputError("-save_data needs the start of a file name, such as data/demo, not '{}'.",
                     options.save_data);
}

// The name of an option that implies word tokens, as in OpenNMT. Empty if there is none.
std::string option_that_implies_words(const PreprocessOptions& options, const Settings& values,
                                      const Settings& typed) {
  if (options.corpus.data_type != DataType::bitext) return "data_type";
  if (options.filters.check_plength) return "check_plength";
  for (const std::string side : {"src", "tgt"}) {
    for (const char* ending : {"_vocab", "_vocab_size", "_words_min_frequency"})
      if (values.contains(side + ending)) return side + ending;
    if ((side == "src" ? options.src : options.tgt).tokenizer != TokenizerOptions{})
      return "tok_" + side + "_*";
  }
  for (const auto& [name, setting] : typed)
    if (name.starts_with("tok_")) return name;
  return "";
}

void choose_tokens(PreprocessOptions& options, const Settings& values, const Settings& typed) {
  options.chooses_sharing = !options.share_vocab && !typed.contains("share_vocab");
  if (!options.vocab_from.empty()) options.subword = SubwordKind::none;
  const std::string implying = options.subword == SubwordKind::automatic
                                   ? option_that_implies_words(options, values, typed)
                                   : "";
  if (!implying.empty()) options.subword = SubwordKind::none;
  for (const char* name : {"subword_size", "subword_sample_mib"}) {
    if (!values.contains(name)) continue;
    if (options.subword == SubwordKind::none)
      throw InputError("-{} needs subwords{}. Add -subword bpe, unigram or char.", name,
                       implying.empty() ? "" : fmt::format(", and -{} implies words", implying));
    if (options.subword == SubwordKind::automatic) options.subword = SubwordKind::bpe;
  }
  if (!implying.empty()) log::info("No subwords are learned, because of -{}.", implying);
}

void check_languages(const BySide<std::string>& languages) {
  for (const Side side : kSides)
    if (!languages[side].empty() && canonical_language(languages[side]).empty())
      throw InputError("-{}_lang needs a language code, such as de or pt-BR, not '{}'.",
                       side == kSource ? "src" : "tgt", languages[side]);
}

// Gives both sides the value that either of them has.
template <class T>
void share(T& source, T& target, std::string_view name) {
  if (source != T() && target != T() && source != target)
    throw InputError(
        "-share_vocab makes one vocabulary, but -src_{0} and -tgt_{0} differ. Give "
        "only one of them.",
        name);
  if (source == T()) source = target;
  target = source;
}

void share_vocabulary(Language& src, Language& tgt, const Settings& given) {
  constexpr std::string_view kReason = "with -share_vocab, the .dict file serves both sides";
  for (const std::string limit : {"vocab_size", "words_min_frequency"}) {
    refuse_together(given, "src_vocab", "tgt_" + limit, kReason);
    refuse_together(given, "tgt_vocab", "src_" + limit, kReason);
  }
  share(src.vocab, tgt.vocab, "vocab");
  share(src.vocab_size, tgt.vocab_size, "vocab_size");
  share(src.words_min_frequency, tgt.words_min_frequency, "words_min_frequency");
}

}  // namespace

VocabularyLimits PreprocessOptions::Language::vocabulary_limits() const {
  const Index min_frequency = words_min_frequency.value_or(0);
  return {.size = vocab_size.value_or(min_frequency > 0 ? 0 : kVocabSize),
          .min_frequency = min_frequency};
}

VocabularyLimits PreprocessOptions::Language::feature_limits(Index feature) const {
  const auto of = [&](const std::vector<Index>& list) {
    return feature < std::ssize(list) ? list[feature] : 0;
  };
  return {.size = of(feat_vocab_sizes), .min_frequency = of(feat_min_frequencies)};
}

void PreprocessOptions::describe(OptionSet& v) {
  v.group("Files");
  v("data_type", corpus.data_type,
    "Text on both sides; one text for a language model, in -train; or a source of vectors.",
    Choices<DataType>{{"bitext", DataType::bitext},
                      {"monotext", DataType::monotext},
                      {"feattext", DataType::feattext}});
  v("train_src", train.sides[kSource], "Source sentences to train on, one per line.");
  v("train_tgt", train.sides[kTarget], "The translations of those source sentences, one per line.");
  v("train", train.whole,
    "Training files that hold both sides: TSV, CSV, JSON Lines, TMX, XLIFF, PO or CoNLL.");
  v("valid_src", valid.sides[kSource],
    "Source sentences to validate on. Without any, some are held out.");
  v("valid_tgt", valid.sides[kTarget], "The translations of those source sentences, one per line.");
  v("valid", valid.whole, "Validation files that hold both sides.");
  v("test", test.whole, "CoNLL files whose columns are checked now, before any training.");
  v("valid_size", valid_size, "Pairs to hold out; 0 takes a twentieth, and at most 1,000.",
    between(0, 1e7))
      .needs("leaving out the validation files", [this] { return !valid.is_given(); });
  v("idx_files", corpus.idx_files, "Each line starts with a key, by which the sides match.")
      .needs("-train_src", [this] { return !train.sides[kSource].empty(); });
  v("save_data", save_data, "Prefix X of X-train.onmt, X.src.dict and X.tgt.dict.").required();

  corpus.reading.describe(v);
  describe_normalization(v, normalization);
  corpus.format.describe(v);
  filters.describe(v);

  v.group("Lengths");
  v("seq_length", seq_length,
    fmt::format("Drop training pairs with more tokens on a side. By default {}, or up to {} where "
                "that keeps 99% of the pairs; for vectors and CoNLL files, no limit.",
                LengthFilter::kDefaultLimit, LengthFilter::kMaxAutomaticLimit),
    at_least(1));
  v("src_seq_length", src.seq_length, "The length limit for the source alone.", at_least(1));
  v("tgt_seq_length", tgt.seq_length, "The length limit for the target alone.", at_least(1));

  v.group("Subwords");
  v("subword", subword,
    "The kind of subwords to learn; none splits text at spaces. By default bpe, unless another "
    "option or the text implies words.",
    Choices<SubwordKind>{{"bpe", SubwordKind::bpe},
                         {"unigram", SubwordKind::unigram},
                         {"char", SubwordKind::character},
                         {"none", SubwordKind::none}});
  v("subword_size", subword_size,
    "Subwords to learn, with the special tokens and without the 256 byte pieces. By default it "
    "follows from the size of the text.",
    between(1, 10'000'000));
  v("byte_fallback", byte_fallback,
    "Add 256 byte pieces for unseen characters: to learned subwords, and where -vocab_from needs "
    "them.")
      .needs("subwords", [this] { return subword != SubwordKind::none; });
  v("subword_sample_mib", subword_sample_mib,
    fmt::format("Learn from a sample of at most this many MiB. {} unless given.",
                kSubwordSampleMib),
    between(1, 1024));
  v("seed", seed, fmt::format("The random seed for the subword sample. {} unless given.", kSeed));

  v.group("Vocabularies");
  v("share_vocab", share_vocab,
    "Make one vocabulary for both languages. Learned subwords are shared by default if the "
    "languages have one script.");
  v("vocab_from", vocab_from,
    "Use the vocabularies and subwords of this model or data set, to fine-tune.")
      .model();
  describe_vocabulary(v, src, "src", "source");
  describe_vocabulary(v, tgt, "tgt", "target");

  v("features_vocabs_prefix", features_vocabs_prefix,
    "Take the features' vocabularies from the .dict files of this -save_data.");
  v("time_shift_feature", time_shift_feature,
    "Predict a target word's features one step after it.");

  v.group("The source's tokenizer");
  src.tokenizer.describe(v, "tok_src_");
  v.group("The target's tokenizer");
  tgt.tokenizer.describe(v, "tok_tgt_");

  v.group("Speed");
  v("report_progress_every", report_progress_every, "Pairs between progress lines.", at_least(1));
  v("threads", threads, "Threads to use. 0: the cores that this process may use.", at_least(0))
      .alias("preprocess_pthreads");
}

PreprocessOptions PreprocessOptions::checked(const Settings& typed) const {
  Settings given = to_settings(*this);
  if (!names_subwords()) given.erase("subword");
  check_languages(corpus.format.languages);
  check_data_type(*this, given);
  check_files(*this);
  check_tokenizers(*this);
  refuse_ineffective_options(*this, given);
  if (train.whole.empty() && valid.whole.empty() &&
      to_yaml(to_settings(corpus.format)) !=
          to_yaml(to_settings(FormatOptions{.languages = corpus.format.languages})))
    throw InputError(
        "-format, -columns and similar options have no effect without -train. Remove them.");
  if (filters.max_length_ratio > 0 && filters.max_length_ratio < 1)
    throw InputError("-max_length_ratio must be at least 1, or 0.");
  check_vocabulary(given, "src");
  check_vocabulary(given, "tgt");
  if (!vocab_from.empty() && (share_vocab || names_subwords()))
    throw InputError("-vocab_from brings its own subwords and vocabularies. Remove -{}.",
                     share_vocab ? "share_vocab" : "subword");
  if (seq_length && src.seq_length && tgt.seq_length)
    throw InputError(
        "-src_seq_length and -tgt_seq_length together override -seq_length. Remove it.");

  PreprocessOptions result = *this;
  choose_tokens(result, given, typed);
  for (Language* language : {&result.src, &result.tgt})
    if (!language->seq_length) language->seq_length = seq_length;
  if (corpus.data_type == DataType::monotext) result.src.seq_length = result.tgt.seq_length;
  if (share_vocab) share_vocabulary(result.src, result.tgt, given);
  return result;
}

}  // namespace onmt
