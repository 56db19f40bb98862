#include "onmt/import/import_model.h"

#include <filesystem>

#include "onmt/base/log.h"
#include "onmt/device/device.h"
#include "onmt/import/imported_model.h"

namespace onmt {
namespace {

std::string output_path(const ImportOptions& options, bool is_folder) {
  if (!options.output.output_model.empty()) return options.output.output_model;
  std::filesystem::path path = options.model;
  path = is_folder ? std::filesystem::canonical(path) : path.replace_extension();
  return path.string() + "_imported.safetensors";
}

void move_weights(Weights& weights, ParameterStore& store, const std::string& path) {
  store.allocate();
  for (const Parameter& p : store.parameters()) {
    const auto entry = weights.extract(p.name());
    require(!entry.empty(), "{} was not imported", p.name());
    const Weight& weight = entry.mapped();
    const bool is_column = p.rows() == 1 && weight.cols == 1 && weight.rows == p.cols();
    if (!is_column && (weight.rows != p.rows() || weight.cols != p.cols()))
      throw unrepresentable(path, fmt::format("{} as {} by {}, not {} by {}", p.name(), weight.rows,
                                              weight.cols, p.rows(), p.cols()));
    upload(store.backend(), p.value(), weight.values);
  }
  require(weights.empty(), "{} imported weights have no place", weights.size());
}

}  // namespace

void ImportedTextOptions::describe(OptionSet& v) {
  v.group("Text, for OpenNMT-py");
  v("src_subword_model", src.subword_model,
    "The source's SentencePiece model or BPE codes. By default, the file that the checkpoint "
    "names.")
      .list_first();
  v("tgt_subword_model", tgt.subword_model, "The target's SentencePiece model or BPE codes.")
      .list_first();
  v("pretokenized", pretokenized, "Ignore the checkpoint's transforms, and split at spaces.")
      .list_first();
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
  v("model", model, "An OpenNMT-py checkpoint, or a MarianMT folder.").positional().required();
  output.describe(v, "Where the result goes. By default, the same name with _imported.");
  text.describe(v);
}

void import_model(const ImportOptions& options) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(options.model, ignored);
  if (is_folder && options.text != ImportedTextOptions{.src_prefix = options.text.src_prefix})
    throw InputError(
        "A MarianMT folder brings its own tokenizers. Of the options for text, keep only "
        "-src_prefix.");
  const std::string path = output_path(options, is_folder);
  OutputFile file = ModelOutput{path, options.output.force}.open();

  ImportedModel imported = is_folder ? read_marian(options.model, options.text.src_prefix)
                                     : read_opennmt_py(options.model, options.text);
  const std::unique_ptr<Backend> host = open_cpu(1);
  const auto model =
      declare_model(*host, imported.architecture, *imported.source, *imported.target);
  move_weights(imported.weights, model->parameters(), options.model);
  model_archive(*model, model->parameters().values(), imported.decoding).write(file);
  file.commit();
  log::info("Saved '{}', with {} weights.", path, model->parameters().weight_count());
}

}  // namespace onmt
