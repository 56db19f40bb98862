#include "onmt/import/import_model.h"

#include <filesystem>

#include "onmt/base/log.h"
#include "onmt/import/transformers_model.h"
#include "onmt/text/language_tag.h"

namespace onmt {
namespace {

std::string output_path(const ImportOptions& options, bool is_folder) {
  if (!options.output.output_model.empty()) return options.output.output_model;
  std::filesystem::path path = options.model;
  if (options.model.starts_with(hub::kPrefix))
    path = std::filesystem::path(hub::Repository(options.model).id()).filename();
  else
    path = is_folder ? std::filesystem::canonical(path) : path.replace_extension();
  return path.string() + "_imported.safetensors";
}

ImportedModel read_folder(const ImportOptions& options) {
  const std::string& tag = options.text.src_prefix;
  if (options.text != ImportedTextOptions{.src_prefix = tag})
    throw InputError(
        "A transformers model brings its own tokenizers. Of the options for text, keep only "
        "-src_prefix.");
  TransformersFolder folder(options.model);
  ImportedModel model = read_transformers(folder, options.base);
  if (tag.empty()) return model;
  const Codec& source = *model.source;
  if (language_tag_in(tag, source.tokenizer()).empty() || source.vocabulary().id(tag) == kUnknown)
    throw InputError("-src_prefix: {}", unknown_language_tag(tag, source));
  model.source = with_default_tag(source, tag);
  return model;
}

}  // namespace

void ImportedTextOptions::describe(OptionSet& v) {
  v.group("Text, for OpenNMT-py");
  v("src_subword_model", src.subword_model,
    "The source's SentencePiece model or BPE codes. By default, the file that the checkpoint "
    "names.");
  v("tgt_subword_model", tgt.subword_model, "The target's SentencePiece model or BPE codes.");
  v("pretokenized", pretokenized, "Ignore the checkpoint's transforms, and split at spaces.");
  v("src_prefix", src_prefix,
    "Tokens before each source. By default, those of the prefix transform. For MarianMT, the usual "
    "language tag, such as >>fr<<.");
  v("src_suffix", src_suffix,
    "Tokens after each source. By default, those of the suffix transform.");
  v.group("Or the source's tokenizer");
  src.tokenizer.describe(v, "tok_src_");
  v.group("Or the target's tokenizer");
  tgt.tokenizer.describe(v, "tok_tgt_");
}

void ImportOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("model", model, "An OpenNMT-py checkpoint, a folder of transformers or PEFT, or hf:OWNER/NAME.")
      .positional()
      .required();
  v("base", base, "For a PEFT adapter: its base model, if that is not the one that it names.");
  output.describe(v, "Where the result goes. By default, the same name with _imported.");
  text.describe(v);
}

void import_model(const ImportOptions& options) {
  std::error_code ignored;
  const bool is_folder = options.model.starts_with(hub::kPrefix) ||
                         std::filesystem::is_directory(options.model, ignored);
  if (!is_folder && !options.base.empty())
    throw InputError("-base is for a PEFT adapter's folder. Leave it out.");
  const std::string path = output_path(options, is_folder);
  OutputFile file = ModelOutput{path, options.output.force}.open();
  const ImportedModel model =
      is_folder ? read_folder(options) : read_opennmt_py(options.model, options.text);
  model.save(options.model, file);
  log::info("Saved '{}'.", path);
}

}  // namespace onmt
