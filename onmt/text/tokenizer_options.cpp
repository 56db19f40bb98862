#include "onmt/text/tokenizer_options.h"

#include "onmt/base/error.h"
#include "onmt/io/line_reader.h"

namespace onmt {

void describe_normalization(OptionSet& v, Normalization& field) {
  v("normalization", field, "Whether accents are composed before text is split.",
    Choices<Normalization>{{"nfc", Normalization::nfc}, {"none", Normalization::none}});
}

void TokenizerOptions::describe(OptionSet& v, const std::string& prefix) {
  rules.describe(v, prefix);
  v(prefix + "bpe_model", bpe_model, "Split words further with these BPE codes.")
      .alias(prefix + "bpe_model_path");
  bpe_style.describe(v, prefix);
  v(prefix + "sp_model", sp_model, "Split text with this SentencePiece model, and nothing else.")
      .alias(prefix + "sp_model_path");
}

Tokenizer::Parts TokenizerOptions::open(Normalization normalization,
                                        const ReadOptions& reading) const {
  if (!sp_model.empty() && *this != TokenizerOptions{.sp_model = sp_model})
    throw InputError(
        "The SentencePiece model '{}' takes raw text. Leave out the other tokenizer options.",
        sp_model);
  if (bpe_model.empty() && bpe_style != BpeStyle{})
    throw InputError(
        "The bpe_ options have no effect without a bpe_model. Name one, or leave them out.");

  Tokenizer::Parts parts{.uses_nfc = normalization == Normalization::nfc,
                         .words = WordSplitter(rules)};
  if (!sp_model.empty()) parts.subwords = SubwordModel::read(sp_model);
  if (!bpe_model.empty())
    parts.codes =
        std::make_shared<BpeCodes>(read_lines(bpe_model, reading.strict()), bpe_model, bpe_style);
  return parts;
}

}  // namespace onmt
