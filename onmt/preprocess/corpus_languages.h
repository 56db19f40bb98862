#pragma once

#include <string>

#include "onmt/formats/pair_stream.h"

namespace onmt {

// Finds the languages of a corpus, file by file, and refuses files of different language pairs
// unless their source lines start with tags.
class CorpusLanguages {
 public:
  // `given` is -src_lang and -tgt_lang.
  explicit CorpusLanguages(const BySide<std::string>& given);

  struct File {
    std::string description;  // For messages.
    BySide<std::string> paths;
    const PairStream& pairs;  // The stream, after its first pair has been read.
    std::string_view first_source;
  };
  void add(const File& file);

  // A side's language is empty if neither the files nor the options name it.
  BySide<std::string> found() const { return overridden_by_options(found_); }

 private:
  BySide<std::string> overridden_by_options(BySide<std::string> languages) const;
  BySide<std::string> languages_of(const File& file) const;
  void check_direction(const File& file);

  BySide<std::string> given_;
  BySide<std::string> found_;
  BySide<std::string> first_names_;
  bool are_all_tagged_ = true;
};

}  // namespace onmt
