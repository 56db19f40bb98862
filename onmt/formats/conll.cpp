// CoNLL files as corpora: the words are the source, and the tags the target.
#include <algorithm>

#include "onmt/formats/column_reader.h"
#include "onmt/formats/corpus_format.h"

namespace onmt {
namespace {

class TaggedSentences : public PairStream {
 public:
  TaggedSentences(CorpusFile& file, const std::string& format)
      : reader_(file.lines(),
                ColumnLayout{format, file.options.columns, file.options.selected}.completed(),
                /*needs_tags=*/true) {}

  std::string column_layout() const override { return to_yaml(to_settings(reader_.layout())); }

  bool next(SentencePair& pair) override {
    for (; taken_ >= sentence_.examples.size(); taken_ = 0)
      if (!reader_.next(sentence_)) return false;
    auto& [source, tags] = sentence_.examples[taken_++];
    pair.line = sentence_.line_of(0);
    pair.text = {std::move(source), std::move(tags)};
    return true;
  }

 private:
  ColumnReader reader_;
  ColumnSentence sentence_;
  std::size_t taken_ = 0;
};

template <const CorpusFormat& kFormat>
std::unique_ptr<PairStream> open_columns(CorpusFile& file) {
  return std::make_unique<TaggedSentences>(file, std::string(kFormat.name));
}

// Whether the first line after any comments has ten columns and the id 1, or is the empty node 0.1.
bool starts_as_conllu(std::string_view start) {
  while (start.starts_with('#') && start.find('\n') < start.size())
    start.remove_prefix(start.find('\n') + 1);
  return (start.starts_with("1\t") || start.starts_with("1-") || start.starts_with("0.")) &&
         std::ranges::count(start.substr(0, start.find('\n')), '\t') == 9;
}

std::vector<std::string_view> column_options() {
  return {"columns", "word_column", "tag_column", "feature_columns"};
}

}  // namespace

const CorpusFormat kConllU = {"conllu", column_options(), starts_as_conllu, open_columns<kConllU>};
const CorpusFormat kConll = {"conll", column_options(), nullptr, open_columns<kConll>};
const CorpusFormat kSrl = {"srl", column_options(), nullptr, open_columns<kSrl>};
const CorpusFormat kLisa = {"lisa", column_options(), nullptr, open_columns<kLisa>};

}  // namespace onmt
