// Source terms, and the translations that they must get.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <array>
#include "onmt/base/index.h"
#include "onmt/documents/sentence.h"
#include "onmt/io/read_options.h"

namespace onmt {

// A glossary never changes once built, so threads may share it.
class Glossary {
 public:
  using Pair = std::pair<std::string, std::string>;  // Source, target.

  // From a TSV, CSV or TBX file. `languages` choose the source and the target in a TBX file.
  explicit Glossary(const std::string& path, const ReadOptions& options = {},
                    const std::array<std::string, 2>& languages = {});
  // Of several pairs for one source, the first counts.
  explicit Glossary(const std::vector<Pair>& pairs);

  Index size() const { return std::ssize(entries_); }

  // Finds the terms in a text that is in NFC with single spaces, from left to right. Terms are
  // whole words, and of two that overlap the longer wins. A lower-case letter in an entry matches
  // its capital too. No term overlaps the sorted spans in `taken`.
  std::vector<Term> find(std::string_view text, const std::vector<TextSpan>& taken = {}) const;

 private:
  struct Entry {
    std::u32string key;  // The source, case-folded.
    std::u32string source;
    std::string target;
    Index line;
  };

  void add(std::string_view source, std::string_view target, Index line);
  // Sorts the entries and drops repeats. Returns pairs of lines that give one source two targets.
  std::vector<std::pair<Index, Index>> sort();

  std::vector<Entry> entries_;
};

}  // namespace onmt
