#pragma once

#include <array>
#include <optional>
#include <string>
#include <unordered_map>

#include "onmt/base/index.h"
#include "onmt/io/read_options.h"

namespace onmt {

// Texts that people have translated, for exact matches. Threads may share one that is complete.
class TranslationMemory {
 public:
  // Adds a TMX, XLIFF, PO, TSV or CSV file. `languages` are the source's and the target's, where
  // they are known. A file for the opposite direction is read backwards, and any other is refused.
  void read(const std::string& path, const std::array<std::string, 2>& languages,
            const ReadOptions& reading);
  // Of several translations of one source in one context, the first counts.
  void add(std::string_view source, std::string_view target, std::string_view context = "");

  Index size() const { return size_; }
  // Prefers the translation in that context. White space around the text need not be stored.
  std::optional<std::string> find(std::string_view text, std::string_view context = "") const;

 private:
  // By context and source. A source that has a context is also listed alone.
  std::unordered_map<std::string, std::string> targets_;
  Index size_ = 0;
};

}  // namespace onmt
