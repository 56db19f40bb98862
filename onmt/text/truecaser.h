// The usual letter case of a corpus's words, for reading a text that is all in capitals.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "onmt/base/index.h"

namespace onmt {

class Truecaser {
 public:
  class Learner {
   public:
    // Only the first few megabytes count.
    void add(std::string_view line);
    Truecaser finish() const;

   private:
    std::unordered_map<std::string, Index> counts_;
    Index bytes_ = 0;
  };

  explicit Truecaser(std::string words) : words_(std::move(words)) {}

  // Empty for a word that the corpus lacks.
  std::string_view usual_form(std::string_view word) const;
  // A line for each word, in the order of their lower-case forms, with ss for ß.
  const std::string& words() const { return words_; }

 private:
  std::string words_;
};

}  // namespace onmt
