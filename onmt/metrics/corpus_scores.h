// Corpus-level scores of detokenized translations, each with one reference.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace onmt {

// In percent, with sacreBLEU's defaults. The target `language` chooses BLEU's tokenizer.
double corpus_bleu(std::span<const std::string> hypotheses, std::span<const std::string> references,
                   std::string_view language = "");
double corpus_chrf(std::span<const std::string> hypotheses,
                   std::span<const std::string> references);
double corpus_ter(std::span<const std::string> hypotheses, std::span<const std::string> references);

// OpenNMT's dlratio: Damerau-Levenshtein edits per character of the references.
double corpus_edit_ratio(std::span<const std::string> hypotheses,
                         std::span<const std::string> references);

}  // namespace onmt
