// Learns SentencePiece models. BPE is learned here, because the library's trainer takes minutes on
// some texts. The library learns the other kinds, and splits text with all of them.
#pragma once

#include <string>
#include <vector>

#include "onmt/base/caller_stop.h"
#include "onmt/text/subword_model.h"

namespace onmt {

// The smallest possible vocabulary size: the special tokens plus the distinct characters.
Index smallest_subword_size(const std::vector<std::string>& lines);

// `size` includes the special tokens; a small text yields fewer pieces. The result is
// deterministic. Progress is logged under `name`.
SubwordModel learn_subwords(std::vector<std::string> lines, SubwordKind kind, Index size,
                            const std::string& name = "subwords",
                            const CallerStop* stop = CallerStop::current());

// Splits `lines` with `model`, and learns further BPE merges that occur at least `min_count` times.
// The result also gains the lines' new characters.
SubwordModel extend_subwords(const SubwordModel& model, const std::vector<std::string>& lines,
                             Index max_merges, Index min_count);

}  // namespace onmt
