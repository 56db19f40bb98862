#include "onmt/preprocess/preprocess.h"

#include <fmt/format.h>

#include <deque>

#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/data/dataset.h"
#include "onmt/preprocess/codec_builder.h"
#include "onmt/preprocess/column_check.h"
#include "onmt/preprocess/dataset_writer.h"
#include "onmt/preprocess/length_filter.h"
#include "onmt/preprocess/pair_spool.h"
#include "onmt/text/dict_file.h"
#include "onmt/text/features.h"
#include "onmt/text/language.h"
#include "onmt/text/language_tag.h"

namespace onmt {
namespace {

// The constructor checks every path, so that a wrong path is reported before any work is done.
class Preprocessor {
 public:
  Preprocessor(const PreprocessOptions& options, const Settings& given, const ModelStages& stages)
      : stages_(stages),
        pool_(options.threads),
        options_(options.checked(given)),
        data_file_(options_.save_data + kDatasetSuffix, OutputFile::Use::archive),
        languages_(options_.corpus.format.languages),
        train_(options_.train, options_.corpus, languages_),
        valid_(options_.valid, options_.corpus, languages_),
        test_(options_.test, options_.corpus, languages_),
        builder_(options_, train_.find_features(), pool_),
        valid_text_(options_.save_data),
        writer_(options_.save_data) {
    for (CorpusReader* reader : {&train_, &valid_, &test_}) {
      reader->expect_features({builder_.tokenizer(kSource).parts().given_features,
                               builder_.tokenizer(kTarget).parts().given_features});
      reader->expect_frame_size_of(train_);
    }
    check_columns_options();
    for (const Side side : sides())
      dict_files_.emplace_back(options_.save_data + (side == kSource ? ".src.dict" : ".tgt.dict"));
    for (const Side side : sides())
      for (Index f = 0; f < builder_.tokenizer(side).features(); ++f)
        dict_files_.emplace_back(feature_dict_name(options_.save_data, side, f));
  }

  void run() {
    // The validation files are small, so reading them first reports their errors early.
    read_valid();
    PairSpool train = read_train();
    if (stages_.clean) train = clean(train);
    if (!options_.valid.is_given()) train = hold_out(train);
    if (stages_.back_translate) train = with_back_translations(train);
    builder_.add_tags(survey_);
    if (chooses_subwords()) {
      builder_.learn_subwords(train, survey_);
      train.rewind();
    } else if (options_.seed) {
      log::info("-seed has no effect without subwords: training does the shuffling.");
    }
    LengthFilter lengths({length_limit(kSource), length_limit(kTarget)}, options_.filters,
                         train_report_);
    train = tokenize(train, lengths);
    const BySide<Codec> codecs = builder_.finish(train_.input_form(), languages());
    log_languages(codecs);
    for (const Side side : kSides)
      if (const Vocabulary& all = codecs[side].vocabulary();
          has_columns() && all.size() == kEnd + 2 && all.id("_") != kUnknown)
        throw InputError("The training {} are all '_'. Check -{}_column.",
                         side == kSource ? "words" : "tags", side == kSource ? "word" : "tag");
    valid_text_.rewind();
    check_columns(valid_text_, options_.valid, codecs);
    check_columns(test_, options_.test, codecs);
    encode_train(train, lengths, codecs);
    encode_valid(codecs);
    overlap_.log();
    save(codecs);
  }

 private:
  std::span<const Side> sides() const { return options_.corpus.text_sides(); }
  bool has_columns() const { return !train_.input_form().columns.empty(); }
  bool is_monolingual() const { return options_.corpus.data_type == DataType::monotext; }

  void check_columns_options() const {
    if (options_.test.is_given() && !has_columns())
      throw InputError("-test checks CoNLL files, and -train is not a CoNLL file. Remove -test.");
    if (has_columns() && (options_.names_subwords() || builder_.tokenizer(kSource).splits_words() ||
                          builder_.tokenizer(kTarget).splits_words()))
      throw InputError("In CoNLL files, words are already split. Remove subwords and -tok_ modes.");
    const auto layout = ColumnLayout::stored_as(train_.input_form().columns);
    const Index known = builder_.tokenizer(kSource).parts().given_features;
    if (layout && layout->features() != known)
      throw InputError(
          "-vocab_from has {} word features, and these columns give {}. Use the -format and "
          "-feature_columns that it was prepared with.",
          known, layout->features());
  }

  void check_columns(PairStream& text, const CorpusFiles& files,
                     const BySide<Codec>& codecs) const {
    if (!has_columns() || files.whole.empty()) return;
    ColumnCheck check(fmt::to_string(fmt::join(files.whole, " + ")),
                      *ColumnLayout::stored_as(train_.input_form().columns), codecs[kSource],
                      codecs[kTarget]);
    for (SentencePair pair; text.next(pair);)
      check.add(pair.line, pair.text[kSource], pair.text[kTarget]);
    check.refuse_if_shifted();
  }

  bool chooses_subwords() const {
    if (options_.subword != SubwordKind::automatic) return options_.names_subwords();
    std::string reason;
    if (const std::string_view mark = survey_.subword_mark(); !mark.empty())
      reason = fmt::format("the text is already split into subwords, with {}", mark);
    if (builder_.tokenizer(kSource).features() + builder_.tokenizer(kTarget).features() > 0)
      reason = "the words have features";
    if (has_columns()) reason = "the files are tagged columns";
    if (!reason.empty()) log::info("No subwords are learned, because {}.", reason);
    return reason.empty();
  }

  BySide<std::string> languages() const {
    BySide<std::string> found = languages_.found();
    // If the language tags name other target languages than the file's suffix does, trust the tags.
    const auto names_another = [&](const std::string& tag) {
      return tag != kSyntheticTag && languages_differ(language_of_tag(tag), found[kTarget]);
    };
    if (options_.corpus.format.languages[kTarget].empty() &&
        std::ranges::any_of(survey_.tags(), names_another))
      found[kTarget] = kMultipleLanguages;
    return found;
  }

  void log_languages(const BySide<Codec>& codecs) const {
    if (options_.corpus.data_type != DataType::bitext || has_columns()) return;
    if (codecs[kSource].language().empty() || codecs[kTarget].language().empty())
      log::info("The languages are not known. -src_lang and -tgt_lang store them in the model.");
    else
      log::info("The data goes from {} to {}.", codecs[kSource].language(),
                codecs[kTarget].language());
  }

  std::optional<Index> length_limit(Side side) const {
    const std::optional<Index> given = options_.language(side).seq_length;
    return !given && (has_columns() || train_.input_form().frame_size > 0) ? INT64_MAX : given;
  }

  void split(SentencePair& pair) const {
    for (const Side side : sides())
      pair.text[side] = builder_.tokenizer(side).tokenize(pair.text[side]);
    if (is_monolingual()) pair.text[kSource] = pair.text[kTarget];
  }

  // Sets the ids of a tokenized pair. For tagging data, also keeps the words for a character
  // encoder.
  void look_up(SentencePair& pair, const BySide<Codec>& codecs) const {
    for (const Side side : sides())
      pair.ids[side] = codecs[side].look_up(pair.text[side], &pair.features[side]);
    if (const Index size = train_.input_form().frame_size; size > 0)
      pair.ids[kSource].assign(pair.frames.size() / size, kUnknown);
    else if (has_columns() || options_.filters.check_plength)
      for_each_part(pair.text[kSource], ' ', [&](std::string_view token) {
        if (!pair.surface_form.empty()) pair.surface_form += ' ';
        pair.surface_form += split_features(token, codecs[kSource].tokenizer().features())[0];
      });
  }

  // Runs `prepare` on the pairs in parallel, then spools those that `keeps` accepts, in order.
  PairSpool filtered(PairStream& text, FunctionRef<void(SentencePair&)> prepare,
                     FunctionRef<bool(const SentencePair&)> keeps) {
    PairSpool spool(options_.save_data);
    for_each_block(text, pool_, prepare, [&](const PairBlock& block) {
      for (const SentencePair& pair : block)
        if (keeps(pair)) spool.add(pair);
    });
    spool.rewind();
    return spool;
  }

  void read_valid() {
    for (SentencePair pair; valid_.next(pair);) {
      hash_sides(pair);
      overlap_.add_valid(pair);
      valid_text_.add(pair);
    }
    valid_report_.drop(Drop::empty, valid_.empty_count());
  }

  PairSpool read_train() {
    Index pairs = 0;
    PairSpool spool = filtered(
        train_, [](SentencePair& pair) { hash_sides(pair); },
        [&](const SentencePair& pair) {
          ++pairs;
          if (pairs % options_.report_progress_every == 0) log::info("... {} pairs read", pairs);
          if (!filter_.accepts(pair)) return false;
          overlap_.add_train(pair);
          survey_.add(pair);
          if (!options_.valid.is_given()) held_out_.consider(pair);
          return true;
        });
    train_report_.drop(Drop::empty, train_.empty_count());
    return spool;
  }

  void expect_plain_text(std::string_view option) const {
    if (has_columns() || builder_.tokenizer(kSource).parts().given_features +
                                 builder_.tokenizer(kTarget).parts().given_features >
                             0)
      throw InputError("-{} needs plain text, without columns or features. Leave it out.", option);
  }

  PairSpool clean(PairSpool& text) {
    expect_plain_text("clean_model");
    Index dropped = 0;
    for (SentencePair pair; text.next(pair);) ++dropped;
    text.rewind();
    PairSpool kept(options_.save_data);
    stages_.clean(survey_.tags().empty() ? languages() : BySide<std::string>{}, text,
                  [&](const SentencePair& pair) {
                    kept.add(pair);
                    --dropped;
                  });
    train_report_.drop(Drop::unrelated, dropped);
    kept.rewind();
    return kept;
  }

  // The new pairs' line numbers go on after the corpus's. No validation reference is among them.
  PairSpool with_back_translations(PairStream& text) {
    expect_plain_text("mono_tgt");
    if (const auto tags = survey_.tags(); !tags.empty())
      throw InputError(
          "-mono_tgt needs one target language, and the sources have tags such as {}. Prepare each "
          "language on its own, and give onmt-train all the data sets.",
          tags[0]);
    std::unordered_set<std::uint64_t> references;
    valid_text_.rewind();
    for (SentencePair pair; valid_text_.next(pair);) references.insert(pair.hashes[kTarget]);

    PairSpool all(options_.save_data);
    Index line = 0;
    for (SentencePair pair; text.next(pair); line = std::max(line, pair.line)) all.add(pair);
    stages_.back_translate(languages(), [&](SentencePair pair) {
      pair.line = ++line;
      hash_sides(pair);
      if (references.contains(pair.hashes[kTarget])) return train_report_.drop(Drop::held_out);
      if (!filter_.accepts(pair)) return;
      pair.text[kSource] = fmt::format("{} {}", kSyntheticTag, pair.text[kSource]);
      survey_.add(pair);
      all.add(pair);
    });
    all.rewind();
    return all;
  }

  PairSpool hold_out(PairStream& text) {
    held_out_.choose();
    return filtered(
        text, [](SentencePair&) {},
        [&](const SentencePair& pair) {
          if (held_out_.claim(pair)) valid_text_.add(pair);
          if (held_out_.holds(pair)) train_report_.drop(Drop::held_out);
          return !held_out_.holds(pair);
        });
  }

  // Tokenizes the pairs, applies the length filter, and counts the tokens of the pairs that pass.
  // The result may still hold pairs above the final length limit, which encode_train() skips.
  PairSpool tokenize(PairStream& text, LengthFilter& lengths) {
    using Verdict = LengthFilter::Verdict;
    PairSpool spool(options_.save_data);
    PairSpool waiting(options_.save_data);
    const auto prepare = [&](SentencePair& pair) { split(pair); };
    for_each_block(text, pool_, prepare, [&](const PairBlock& block) {
      std::vector<const SentencePair*> kept;
      for (const SentencePair& pair : block) {
        const Verdict verdict = lengths.judge(pair);
        if (verdict != Verdict::drop) spool.add(pair);
        if (verdict == Verdict::keep) kept.push_back(&pair);
        if (verdict == Verdict::wait) waiting.add(pair);
      }
      builder_.count(kept);
    });

    lengths.choose_limits();
    waiting.rewind();
    for (SentencePair pair; waiting.next(pair);) {
      if (lengths.fits(pair))
        builder_.count({&pair});
      else
        lengths.drop_as_too_long();
    }
    lengths.check_losses();
    spool.rewind();
    return spool;
  }

  void encode_train(PairStream& tokenized, const LengthFilter& lengths,
                    const BySide<Codec>& codecs) {
    const auto encode = [&](SentencePair& pair) { look_up(pair, codecs); };
    for_each_block(tokenized, pool_, encode, [&](const PairBlock& block) {
      for (const SentencePair& pair : block) {
        if (!lengths.fits(pair)) continue;
        writer_.add_train(pair);
        train_report_.add(pair);
      }
    });
    train_report_.log("Training", sides());
    if (train_.input_form().frame_size > 0)
      log::info("  source: frames of {} numbers.", train_.input_form().frame_size);
  }

  void encode_valid(const BySide<Codec>& codecs) {
    const auto encode = [&](SentencePair& pair) {
      std::string reference = pair.text[kTarget];
      split(pair);
      look_up(pair, codecs);
      pair.text[kTarget] = std::move(reference);
    };
    valid_text_.rewind();
    for_each_block(valid_text_, pool_, encode, [&](const PairBlock& block) {
      for (const SentencePair& pair : block) {
        // A tokenizer may leave nothing of a line of control characters.
        if (pair.text[kSource].empty() || pair.ids[kTarget].empty()) {
          valid_report_.drop(Drop::empty);
        } else if (options_.filters.check_plength &&
                   pair.ids[kSource].size() != pair.ids[kTarget].size()) {
          valid_report_.drop(Drop::length_ratio);
        } else {
          writer_.add_valid(pair);
          valid_report_.add(pair);
        }
      }
    });
    if (valid_report_.kept() == 0)
      throw InputError("No validation pair has tokens on both sides. Give others.");
    valid_report_.log("Validation", sides());
  }

  void save(const BySide<Codec>& codecs) {
    writer_.write(codecs, data_file_);
    auto file = dict_files_.begin();
    for (const Side side : sides()) write_dict(codecs[side].vocabulary(), *file++);
    for (const Side side : sides())
      for (const Vocabulary& values : codecs[side].features()) write_dict(values, *file++);
    std::vector<OutputFile*> files = {&data_file_};
    for (OutputFile& dict : dict_files_) files.push_back(&dict);
    OutputFile::commit_together(files);
    log::info("Saved '{}'{} and '{}'.", data_file_.path(),
              sides().size() > 1 ? fmt::format(", '{}'", dict_files_[0].path()) : "",
              dict_files_[sides().size() - 1].path());
  }

  const ModelStages& stages_;
  ThreadPool pool_;
  const PreprocessOptions options_;
  OutputFile data_file_;
  std::deque<OutputFile> dict_files_;
  CorpusLanguages languages_;
  CorpusReader train_;
  CorpusReader valid_;
  CorpusReader test_;
  CodecBuilder builder_;
  PairSpool valid_text_;
  HoldOut held_out_{options_.valid_size};
  OverlapCheck overlap_;
  TextSurvey survey_;
  CorpusReport train_report_;
  CorpusReport valid_report_;
  PairFilter filter_{options_.filters, train_report_};
  DatasetWriter writer_;
};

}  // namespace

void preprocess(const PreprocessOptions& options, const Settings& given,
                const ModelStages& stages) {
  Preprocessor(options, given, stages).run();
}

}  // namespace onmt
