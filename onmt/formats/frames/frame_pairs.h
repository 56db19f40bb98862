#pragma once

#include "onmt/formats/frames/frame_reader.h"
#include "onmt/formats/pair_stream.h"

namespace onmt {

// Sequences of frames with their lines of text: by key, for which the text waits in memory, or else
// in order. A pair's source text is a placeholder for each frame, so that lengths count as usual.
std::unique_ptr<PairStream> open_frame_pairs(const BySide<std::string>& paths, bool has_keys,
                                             const ReadOptions& reading);

}  // namespace onmt
