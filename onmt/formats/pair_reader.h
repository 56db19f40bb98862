// Readers for corpora that have one file for each side, and for monolingual text.
#pragma once

#include <memory>
#include <string>

#include "onmt/formats/pair_stream.h"
#include "onmt/io/read_options.h"

namespace onmt {

// Line i of the target file translates line i of the source file. The files must be equally long,
// apart from blank lines at the end.
std::unique_ptr<PairStream> open_aligned(const BySide<std::string>& paths,
                                         const ReadOptions& reading);

// Each line starts with a key, and equal keys form a pair, in any order. A line is kept in memory
// until its partner is read.
std::unique_ptr<PairStream> open_keyed(const BySide<std::string>& paths,
                                       const ReadOptions& reading);

// Each line is both sides of a pair.
std::unique_ptr<PairStream> open_monolingual(const std::string& path, const ReadOptions& reading);

// The source is sequences of vectors, matched with target lines in order, or by key with the target
// held in memory. A pair's source text has one "." for each frame, so that length filters work.
std::unique_ptr<PairStream> open_frame_pairs(const BySide<std::string>& paths, bool has_keys,
                                             const ReadOptions& reading);

}  // namespace onmt
