// What passes between documents and search: plain sentences one way, aligned translations back.
#pragma once

#include <string>
#include <vector>

namespace onmt {

// Bytes [begin, end) of a text.
struct TextSpan {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - begin; }
  std::string_view of(std::string_view text) const { return text.substr(begin, size()); }
  bool overlaps(const TextSpan& other) const { return begin < other.end && other.begin < end; }
  bool operator==(const TextSpan&) const = default;
};

// Text that the translation must hold, for a part of the source.
struct Term {
  TextSpan source;
  std::string target;
  std::string original;  // If the target only stands in for a protected span: that span.
};

struct Sentence {
  std::string text;  // Without markup, in NFC, with single spaces.
  std::vector<Term> terms;
  bool needs_alignment = false;
};

struct AlignedText {
  std::string text;
  std::vector<TextSpan> terms;  // Where each of the sentence's terms stands. They never overlap.

  // Only for a sentence that needs alignment. Punctuation marks are words too.
  std::vector<TextSpan> source_words;
  std::vector<TextSpan> target_words;
  std::vector<float> weights;  // [target words, source words]; each row sums to 1.
};

}  // namespace onmt
