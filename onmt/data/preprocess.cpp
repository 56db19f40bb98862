#include "onmt/data/preprocess.h"

#include "onmt/base/log.h"
#include "onmt/data/codec_builder.h"
#include "onmt/data/corpus_report.h"
#include "onmt/data/dataset.h"
#include "onmt/data/dataset_writer.h"
#include "onmt/data/length_filter.h"
#include "onmt/data/pair_reader.h"
#include "onmt/data/pair_spool.h"
#include "onmt/text/dict_file.h"

namespace onmt {
namespace {

// Constructing it opens every file, so that a wrong path shows before any work is done.
class Preprocessor {
 public:
  explicit Preprocessor(const PreprocessOptions& options)
      : pool_(options.threads),
        options_(options.checked()),
        data_file_(options_.save_data + kDatasetSuffix),
        dict_files_{OutputFile(options_.save_data + ".src.dict"),
                    OutputFile(options_.save_data + ".tgt.dict")},
        train_({options_.src.train, options_.tgt.train}),
        valid_({options_.src.valid, options_.tgt.valid}),
        builder_(options_, pool_),
        filter_({*options_.src.seq_length, *options_.tgt.seq_length}),
        writer_(options_.save_data) {}

  void run() {
    if (options_.seed && options_.subword == SubwordKind::none)
      log::info("-seed has no effect without -subword: training does the shuffling.");

    // The small files first, so that a fault in them does not wait for the large ones.
    PairSpool valid = spooled(valid_, [](const SentencePair&) {});
    PairSpool train = options_.subword == SubwordKind::none ? tokenize(train_) : split_subwords();
    const BySide<Codec> codecs = builder_.finish();
    encode_train(train, codecs);
    encode_valid(valid, codecs);
    save(codecs);
  }

 private:
  PairSpool spooled(PairStream& text, FunctionRef<void(const SentencePair&)> visit) const {
    PairSpool spool(options_.save_data);
    for (SentencePair pair; text.next(pair);) {
      visit(pair);
      spool.add(pair);
    }
    spool.rewind();
    return spool;
  }

  PairSpool split_subwords() {
    PairSpool raw = spooled(train_, [&](const SentencePair& pair) { builder_.sample(pair); });
    builder_.learn_subwords();
    return tokenize(raw);
  }

  // Keeps the pairs that are short enough, and counts their tokens.
  PairSpool tokenize(PairStream& text) {
    PairSpool spool(options_.save_data);
    const auto split = [&](SentencePair& pair) {
      for (const Side side : kSides)
        pair.text[side] = builder_.tokenizer(side).tokenize(pair.text[side]);
    };
    for_each_block(text, pool_, split, [&](const PairBlock& block) {
      std::vector<const SentencePair*> kept;
      for (const SentencePair& pair : block)
        if (filter_.accepts(pair)) kept.push_back(&pair);
      for (const SentencePair* pair : kept) spool.add(*pair);
      builder_.count(kept);
    });
    filter_.check_losses();
    spool.rewind();
    return spool;
  }

  void encode_train(PairStream& tokenized, const BySide<Codec>& codecs) {
    const auto look_up = [&](SentencePair& pair) {
      for (const Side side : kSides) pair.ids[side] = codecs[side].look_up(pair.text[side]);
    };
    CorpusReport report;
    for_each_block(tokenized, pool_, look_up, [&](const PairBlock& block) {
      for (const SentencePair& pair : block) {
        writer_.add_train(pair);
        report.add(pair);
      }
    });
    report.log("Training", train_.empty_count(), filter_.dropped());
  }

  void encode_valid(PairStream& text, const BySide<Codec>& codecs) {
    const auto encode = [&](SentencePair& pair) {
      for (const Side side : kSides) pair.ids[side] = codecs[side].encode(pair.text[side]).ids;
    };
    CorpusReport report;
    for_each_block(text, pool_, encode, [&](const PairBlock& block) {
      for (const SentencePair& pair : block) {
        writer_.add_valid(pair);
        report.add(pair);
      }
    });
    report.log("Validation", valid_.empty_count(), 0);
  }

  // Every file is on the disk before the first one gets its name.
  void save(const BySide<Codec>& codecs) {
    writer_.write(codecs, data_file_);
    data_file_.sync();
    for (const Side side : kSides) {
      write_dict(codecs[side].vocabulary(), dict_files_[side]);
      dict_files_[side].sync();
    }
    for (OutputFile& file : dict_files_) file.commit();
    data_file_.commit();
    log::info("Saved '{}', '{}' and '{}'.", data_file_.path(), dict_files_[kSource].path(),
              dict_files_[kTarget].path());
  }

  ThreadPool pool_;
  const PreprocessOptions options_;
  OutputFile data_file_;
  BySide<OutputFile> dict_files_;
  PairReader train_;
  PairReader valid_;
  CodecBuilder builder_;
  LengthFilter filter_;
  DatasetWriter writer_;
};

}  // namespace

void preprocess(const PreprocessOptions& options) { Preprocessor(options).run(); }

}  // namespace onmt
