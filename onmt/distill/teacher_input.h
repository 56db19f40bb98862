// The text that the teacher translates.
#pragma once

#include "onmt/distill/comparison.h"

namespace onmt {

struct TeacherInput {
  Index real_sentences = 0;
  Index all_sentences = 0;
  std::uint64_t checksum = 0;  // Of both files.
};

// The sentences of -valid_src and -valid_tgt, if they are given.
ValidationText read_validation(const DistillOptions& options);

// Writes the sentences for training and for validation. No validation sentence is among the first.
// Without -valid_src, some of the text is held out and added to `validation`.
TeacherInput write_teacher_input(const DistillOptions& options, Chunk& validation,
                                 const std::string& train_path, const std::string& valid_path);

// Up to `count` new sentences. Each is the start of one of `sentences` and the end of another,
// joined at a word that they share. A teacher's translations of them show a student much more than
// a small text can.
std::vector<std::string> spliced_sentences(std::span<const std::string> sentences, Index count);

}  // namespace onmt
