// One number for raw translations, each with one reference.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace onmt {

// With sacreBLEU's defaults, in percent. `language` is the references', and chooses the tokenizer.
double corpus_bleu(std::span<const std::string> hypotheses, std::span<const std::string> references,
                   std::string_view language = "");
double corpus_chrf(std::span<const std::string> hypotheses,
                   std::span<const std::string> references);
double corpus_ter(std::span<const std::string> hypotheses, std::span<const std::string> references);

// OpenNMT's dlratio: Damerau-Levenshtein edits per character of the references.
double corpus_edit_ratio(std::span<const std::string> hypotheses,
                         std::span<const std::string> references);

}  // namespace onmt
