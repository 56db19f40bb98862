// Learns SentencePiece models. BPE is learned here, because the library's trainer takes minutes on
// some texts. The library learns the other kinds, and splits text with all of them.
#pragma once

#include <string>
#include <vector>

#include "onmt/base/caller_stop.h"
#include "onmt/text/subword_model.h"

namespace onmt {

// The special tokens and every character of the lines.
Index smallest_subword_size(const std::vector<std::string>& lines);

// `size` counts the special tokens. A small text yields fewer pieces. The same arguments give the
// same bytes. While it lasts, the log shows its progress, and calls the result `name`.
SubwordModel learn_subwords(std::vector<std::string> lines, SubwordKind kind, Index size,
                            const std::string& name = "subwords",
                            const CallerStop* stop = CallerStop::current());

// Carries BPE on from where `model` leaves the lines, for pairs of pieces that occur `min_count`
// times. The result also has their new characters. Text without those is split as before.
SubwordModel extend_subwords(const SubwordModel& model, const std::vector<std::string>& lines,
                             Index max_merges, Index min_count);

}  // namespace onmt
