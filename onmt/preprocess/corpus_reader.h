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

  // Those whose words are their own: not vectors, nor a copy of the other side.
  std::span<const Side> text_sides() const {
    return std::span(kSides).subspan(data_type == DataType::bitext ? 0 : 1);
  }
};

// The pairs of any number of files, without those that have an empty side. Lines count on from file
// to file. It refuses a file with no pair, and warns of one whose sides drift apart.
class CorpusReader : public PairStream {
 public:
  // Checks that all files can be read, but opens each only in its turn, since there may be
  // hundreds. `options` and `languages` must outlive it. It adds each file to `languages`.
  CorpusReader(const CorpusFiles& files, const CorpusOptions& options, CorpusLanguages& languages);

  // On each word of the first pair.
  BySide<Index> find_features();
  // From now on, a line with another number is a bad one.
  void expect_features(BySide<Index> counts) { features_ = counts; }

  // Of the first file; complete after find_features().
  const InputForm& form() const { return form_; }
  // Its files must then have frames of the same size.
  void follow(const CorpusReader& first) { form_.frame_size = first.form_.frame_size; }

  bool next(SentencePair& pair) override;

  // Not counting blank lines at a file's end.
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
