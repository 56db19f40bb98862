// The tokenizer files of an export.
#pragma once

#include "onmt/export/exported_files.h"
#include "onmt/export/exported_model.h"

namespace onmt {

// A SentencePiece model that splits text as the codec does: with the codec's byte pieces and added
// characters, and without the pieces that its vocabulary lacks.
SentencePieceFile sentencepiece_file_of(const Codec& codec);

// The tokenizer files that an imported model came with, plus the tokens that fine-tuning added.
void add_original_tokenizer(const ExportedModel& model, ExportedFiles& files);

// For any other model: a tokenizer.json that splits sources and joins targets. `tokens` has both
// sides' tokens by their ids. The pieces that BPE needs on the way to those are appended.
void add_tokenizer_json(const ExportedModel& model, std::vector<std::string>& tokens,
                        ExportedFiles& files);

}  // namespace onmt
