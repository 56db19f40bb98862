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

  bool any() const { return tags || placeholders || urls; }
  // Turns on the member of that name. Returns false if there is none.
  bool add(std::string_view name);
};

struct PassageOptions {
  bool splits_sentences = false;
  std::string language;  // The source language, such as de or en-GB, or empty.
  Protection protect;
  std::shared_ptr<const Glossary> glossary;
  // Short texts that the model copies well, to stand in for protected spans. If empty, numbers.
  std::vector<std::string> stand_ins;
  // If given, a sentence that does not fit is cut at clauses or words until its parts do.
  std::function<bool(std::string_view)> fits;

  // The texts of a document are always split into sentences, with every protection.
  void suit_document() {
    splits_sentences = true;
    protect = {.tags = true, .placeholders = true, .urls = true};
  }
  // A plain text needs no Passage: the model gets it whole and unchanged.
  bool is_plain() const { return !splits_sentences && !protect.any() && !glossary; }
};

class Passage {
 public:
  // `text` is valid UTF-8. Neither argument is referred to afterwards.
  Passage(std::string_view text, const PassageOptions& options);

  // Empty if the text holds nothing to translate. Terms are in the order of their sources.
  const std::vector<Sentence>& sentences() const { return sentences_; }
  // Takes one translation for each sentence.
  std::string join(std::span<const AlignedText> translations) const;

 private:
  struct Skeleton;  // Everything but the sentences' plain text.

  std::vector<Sentence> sentences_;
  std::shared_ptr<const Skeleton> skeleton_;
};

}  // namespace onmt
