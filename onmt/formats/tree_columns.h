// Parts of speech and dependency trees, from and to the columns of a CoNLL file.
#pragma once

#include "onmt/formats/column_reader.h"

namespace onmt {

// Fills those parts of `analysis` that the layout has columns for. Unless they are needed, a column
// may hold only '_'. A tree has one root, whose relation is "root", and no cycle.
std::optional<ColumnSentence::Problem> read_tags_and_tree(const ColumnSentence& sentence,
                                                          const ColumnLayout& layout,
                                                          bool are_needed, Analysis& analysis);

// In -format srl: a word, its part of speech, Y for a predicate, and a column of roles for each.
std::string as_role_columns(std::span<const std::string> words, const Analysis& analysis);

// A new sentence of CoNLL-U.
std::string as_conllu(std::span<const std::string> words, const Analysis& analysis);
// A sentence of a CoNLL-U file, with other parts of speech and another tree. All else stays.
std::string as_conllu(const ColumnSentence& sentence, const ColumnLayout& layout,
                      const Analysis& analysis);

}  // namespace onmt
