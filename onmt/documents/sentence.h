// What passes between documents and search: plain sentences one way, aligned translations back.
#pragma once

#include <string>
#include <vector>

namespace onmt {

// Bytes [begin, end) of a text, or a range of indices.
struct TextSpan {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - begin; }
  std::string_view of(std::string_view text) const { return text.substr(begin, size()); }
  bool overlaps(const TextSpan& other) const { return begin < other.end && other.begin < end; }
  bool operator==(const TextSpan&) const = default;
};

// Text that the translation must contain for a span of the source: a glossary entry, or a stand-in,
// which is a number that the model sees in place of a placeholder or an address.
struct Term {
  TextSpan source;
  std::string target;
  std::string original;  // For a stand-in, the protected text that it replaces.
};

struct Sentence {
  std::string text;  // Without markup, in NFC, with single spaces.
  std::vector<Term> terms;
  bool needs_alignment = false;
};

struct AlignedText {
  std::string text;
  std::vector<TextSpan> terms;  // The span of each of the sentence's terms. They never overlap.

  // Only for a sentence that needs alignment. Punctuation marks are words too.
  std::vector<TextSpan> source_words;
  std::vector<TextSpan> target_words;
  std::vector<float> weights;  // [target words, source words]; each row sums to 1.

  // Changes the text, and moves the spans with it. `span` must not cross the edge of one of them.
  void replace(TextSpan span, std::string_view replacement) {
    text.replace(span.begin, span.size(), replacement);
    const std::size_t growth = replacement.size() - span.size();
    for (std::vector<TextSpan>* spans : {&terms, &target_words})
      for (TextSpan& other : *spans) {
        if (other.begin >= span.end) other.begin += growth;
        if (other.end > span.begin) other.end += growth;
      }
  }
};

}  // namespace onmt
