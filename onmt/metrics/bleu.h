#pragma once

#include <span>
#include <string>

namespace onmt {

// BLEU of raw text with sacreBLEU's defaults, from 0 to 100. One reference per hypothesis.
double corpus_bleu(std::span<const std::string> hypotheses,
                   std::span<const std::string> references);

}  // namespace onmt
