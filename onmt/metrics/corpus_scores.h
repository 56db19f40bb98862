// One number for raw translations, each with one reference.
#pragma once

#include <span>
#include <string>

namespace onmt {

// With sacreBLEU's defaults, in percent.
double corpus_bleu(std::span<const std::string> hypotheses,
                   std::span<const std::string> references);
double corpus_ter(std::span<const std::string> hypotheses, std::span<const std::string> references);

// OpenNMT's dlratio: Damerau-Levenshtein edits per character of the references.
double corpus_edit_ratio(std::span<const std::string> hypotheses,
                         std::span<const std::string> references);

}  // namespace onmt
