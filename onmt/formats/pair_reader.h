// Corpora of plain lines.
#pragma once

#include <memory>
#include <string>

#include "onmt/formats/pair_stream.h"
#include "onmt/io/read_options.h"

namespace onmt {

// Line i of one translates line i of the other. Refuses files that differ in length by more than
// blank lines at the end.
std::unique_ptr<PairStream> open_aligned(const BySide<std::string>& paths,
                                         const ReadOptions& reading);

// Each line starts with a key, by which the sides match, in any order. Lines wait in memory for
// their partners.
std::unique_ptr<PairStream> open_keyed(const BySide<std::string>& paths,
                                       const ReadOptions& reading);

// Each line is both sides of a pair.
std::unique_ptr<PairStream> open_monolingual(const std::string& path, const ReadOptions& reading);

// Sequences of frames with their lines of text: by key, for which the text waits in memory, or else
// in order. A pair's source text is a placeholder for each frame, so that lengths count as usual.
std::unique_ptr<PairStream> open_frame_pairs(const BySide<std::string>& paths, bool has_keys,
                                             const ReadOptions& reading);

}  // namespace onmt
