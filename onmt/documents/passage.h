// Splits a text into plain sentences for the model, and joins their translations into a text with
// the same markup, placeholders, addresses and line breaks.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onmt/documents/glossary.h"
#include "onmt/documents/sentence.h"

namespace onmt {

struct Protection {
  bool tags = false;
  bool placeholders = false;
  bool urls = false;
  bool doubtful_placeholders = false;  // Those that prose has in another sense, such as $1.

  bool any() const { return tags || placeholders || urls; }
  // Turns on the member of that name. Returns false if there is none.
  bool add(std::string_view name);
};

struct PassageOptions {
  bool splits_sentences = false;
  std::string language;  // The source language, such as de or en-GB, or empty.
  Protection protect;
  std::shared_ptr<const Glossary> glossary;
  // Gives short texts that the model copies well, to stand in for protected spans. If null,
  // numbers.
  std::function<std::span<const std::string>()> stand_ins;
  // If given, says whether the model knows a character. The model is then spared the characters
  // that it does not know, which are put back afterwards, and invisible ones.
  std::function<bool(std::string_view character)> knows;
  // If given, a sentence that does not fit is cut at clauses or words until its parts do.
  std::function<bool(std::string_view)> fits;

  void protect_all() { protect.tags = protect.placeholders = protect.urls = true; }
  // A plain text needs no Passage: the model gets it whole and unchanged.
  bool is_plain() const { return !splits_sentences && !protect.any() && !glossary; }
};

class Passage {
 public:
  // `text` is valid UTF-8. Neither argument is referred to afterwards.
  Passage(std::string_view text, const PassageOptions& options);

  // Empty if the text holds nothing to translate. Terms are in the order of their sources.
  const std::vector<Sentence>& sentences() const { return sentences_; }
  // Whether a sentence is copied because the model knows none of its words.
  bool copies_words() const { return copies_words_; }
  // Takes one translation for each sentence. `places` gets their spans in the result.
  std::string join(std::span<const AlignedText> translations,
                   std::vector<TextSpan>* places = nullptr) const;

 private:
  struct Skeleton;  // Everything but the sentences' plain text.

  std::vector<Sentence> sentences_;
  bool copies_words_ = false;
  std::shared_ptr<const Skeleton> skeleton_;
};

}  // namespace onmt
