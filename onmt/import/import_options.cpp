#include "onmt/import/import_options.h"

namespace onmt {

void ImportedTextOptions::describe(OptionSet& v) {
  v.group("Text, for OpenNMT-py");
  v("src_subword_model", src.subword_model,
    "The source's SentencePiece model or BPE codes. By default, the file that the checkpoint "
    "names.")
      .common();
  v("tgt_subword_model", tgt.subword_model, "The same for the target.").common();
  v("pretokenized", pretokenized, "Ignore the checkpoint's transforms, and split at spaces.")
      .common();
  v("src_prefix", src_prefix,
    "Tokens before each source. By default, those of the prefix transform. For MarianMT, the usual "
    "language tag, such as >>fr<<.");
  v("src_suffix", src_suffix, "Tokens after it. By default, those of the suffix transform.");
  v.group("Or the source's tokenizer");
  src.tokenizer.describe(v, "tok_src_");
  v.group("Or the target's tokenizer");
  tgt.tokenizer.describe(v, "tok_tgt_");
}

void ImportOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("model", model, "An OpenNMT-py checkpoint, or a MarianMT folder.").positional().required();
  output.describe(v, "Where the result goes. By default, the same name with _imported.");
  text.describe(v);
}

}  // namespace onmt
