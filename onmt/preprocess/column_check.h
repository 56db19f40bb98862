#pragma once

#include <set>
#include <string>
#include <vector>

#include "onmt/formats/column_layout.h"
#include "onmt/text/codec.h"

namespace onmt {

// Finds a file that has the right number of columns in the wrong places, by how little of each the
// training data knows.
class ColumnCheck {
 public:
  ColumnCheck(std::string file, ColumnLayout layout, const Codec& source, const Codec& target);

  // An example of a ColumnSentence.
  void add(Index line, std::string_view source, std::string_view tags);
  void refuse_if_shifted() const;
  // Not a column of blanks, unless that blank is a tag.
  bool is_gold(std::string_view tags) const;

 private:
  struct Column {
    std::string name;
    const Vocabulary* known;
    bool is_closed;  // Training has seen nearly all of its values.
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
  Index numbered_ = 0;           // Words that are their own position.
  std::vector<Column> columns_;  // The word, the features, the tag.
};

}  // namespace onmt
