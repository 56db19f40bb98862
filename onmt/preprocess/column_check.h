#pragma once

#include <set>
#include <string>
#include <vector>

#include "onmt/formats/column_layout.h"
#include "onmt/text/codec.h"

namespace onmt {

// Detects a CoNLL file whose columns are in the wrong order, by the share of each column's values
// that the training vocabularies lack.
class ColumnCheck {
 public:
  ColumnCheck(std::string file, ColumnLayout layout, const Codec& source, const Codec& target);

  // Takes the fields of a ColumnSentence::Example.
  void add(Index line, std::string_view source, std::string_view tags);
  void refuse_if_shifted() const;
  // False if the tags are only placeholders ("_", "-" or "?") that the model does not know as tags.
  bool is_gold(std::string_view tags) const;

 private:
  struct Column {
    std::string name;
    const Vocabulary* known;
    bool is_closed;  // A closed class: training has seen nearly all values.
    Index cells = 0;
    Index unknown = 0;
    std::set<std::string> unknown_values;  // The first few.
    Index first_line = 0;

    void add(Index line, std::string_view cell);
    bool is_shifted() const;
  };

  std::string file_;
  ColumnLayout layout_;
  Index features_;
  Index first_line_ = 0;
  Index numbered_ = 0;           // Words that equal their position, as ids do.
  std::vector<Column> columns_;  // The word, the features, the tag.
};

}  // namespace onmt
