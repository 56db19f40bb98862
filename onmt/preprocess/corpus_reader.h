#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>

#include "onmt/formats/corpus_format.h"
#include "onmt/preprocess/corpus_languages.h"
#include "onmt/preprocess/drift_detector.h"
#include "onmt/text/codec.h"

namespace onmt {

struct CorpusFiles {
  BySide<std::vector<std::string>> sides;
  std::vector<std::string> whole;  // Files with both sides.

  bool is_given() const {
    return !whole.empty() || !sides[kSource].empty() || !sides[kTarget].empty();
  }
};

enum class DataType { bitext, monotext, feattext };

struct CorpusOptions {
  FormatOptions format;
  ReadOptions reading;
  bool idx_files = false;
  DataType data_type = DataType::bitext;

  // The sides that need a vocabulary: only the target, if the source is vectors or a copy of it.
  std::span<const Side> text_sides() const {
    return std::span(kSides).subspan(data_type == DataType::bitext ? 0 : 1);
  }
};

// Reads several files as one corpus, and drops pairs with an empty side. Line numbers continue from
// file to file. Refuses a file with no pair, and warns if a file's sides become misaligned.
class CorpusReader : public PairStream {
 public:
  // Checks that all files are readable, but opens them one at a time, since there may be hundreds.
  // `options` and `languages` must outlive the reader, which adds each file to `languages`.
  CorpusReader(const CorpusFiles& files, const CorpusOptions& options, CorpusLanguages& languages);

  // The number of features per word in the first pair.
  BySide<Index> find_features();
  // Later lines with a different number of features are bad lines.
  void expect_features(BySide<Index> counts) { features_ = counts; }

  // The form of the first file. Complete after find_features().
  const InputForm& input_form() const { return form_; }
  void expect_frame_size_of(const CorpusReader& first) {
    form_.frame_size = first.form_.frame_size;
  }

  bool next(SentencePair& pair) override;

  // The number of pairs dropped for an empty side, not counting blank lines at a file's end.
  Index empty_count() const { return empty_; }

 private:
  struct Part {
    BySide<std::string> paths;
    bool is_one_file;
    BySide<std::string> names;
    std::unique_ptr<PairStream> pairs;
    BySide<std::unique_ptr<BadLines>> bad_lines;
    DriftDetector drift;
    Index kept = 0;
    Index blank_run = 0;
    Index last_line = 0;

    std::string description() const;
    void warn_of_drift() const;
  };

  void open(Part& part) const;
  bool next_with_text(Part& part, SentencePair& pair);
  bool has_its_features(Part& part, const SentencePair& pair) const;

  const CorpusOptions& options_;
  CorpusLanguages& languages_;
  bool is_bitext_;
  InputForm form_;
  std::deque<Part> parts_;
  std::optional<SentencePair> peeked_;
  BySide<Index> features_{};
  Index lines_before_ = 0;
  Index empty_ = 0;
};

}  // namespace onmt
