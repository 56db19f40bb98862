#include "onmt/export/export_model.h"

#include "onmt/base/log.h"
#include "onmt/export/formats.h"
#include "onmt/models/model_tools.h"
#include "onmt/models/parameter_io.h"

namespace onmt {

void ExportModelOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("model", model, kModelHelp).model().positional().required();
  v("format", format, "Whose format to write. peft writes only a model's LoRA adapters.",
    Choices<Format>{{"ctranslate2", Format::ctranslate2},
                    {"transformers", Format::transformers},
                    {"argos", Format::argos},
                    {"peft", Format::peft}})
      .required();
  output.describe(v, "The folder to write, or for argos the .argosmodel file.");
  v("src_lang", languages[kSource],
    "For argos: the source's language, if the model does not store it.");
  v("tgt_lang", languages[kTarget],
    "For argos: the target's language, if the model does not store it.");
}

void export_model(const ExportModelOptions& options) {
  using Format = ExportModelOptions::Format;
  if (options.output.output_model.empty())
    throw InputError("-output_model is required. Name where the export goes.");
  if (options.format != Format::argos && options.languages != LanguagePair{})
    throw InputError(
        "-src_lang and -tgt_lang have no effect without -format argos. Leave them out.");
  const ExportedModel model(options.model);
  if (options.format == Format::argos)
    write_argos(model, options.languages, options.output);
  else if (options.format == Format::ctranslate2)
    ctranslate2_files(model, /*adds_end=*/!model.origin()).write_folder(options.output);
  else
    (options.format == Format::peft ? peft_files : transformers_files)(model).write_folder(
        options.output);
  log::info("Saved '{}'.", options.output.output_model);
}

void MergeOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("model", model, kModelHelp).model().positional().required();
  output.describe(v, "Where the result goes. By default, the file's name with _merged.");
}

void merge_adapters(const MergeOptions& options) {
  const ExportedModel model(options.model);
  const Archive& from = model.file().archive();
  refuse_int8(from);
  Architecture architecture = model.architecture();
  if (!architecture.has_adapters())
    throw InputError("'{}' has no adapters to merge. Use it as it is.", from.path());
  OutputFile output = options.output.or_beside(from.path(), "_merged").open();

  ArchiveWriter archive = copy_of_model(model.file(), [&](const std::string& name) {
    return model.weights().contains(name) || model.adapters().contains(name);
  });
  Index count = 0;
  for (const auto& [name, weight] : model.weights()) {
    add_weight(archive, name, weight);
    count += weight.rows() * weight.cols();
  }
  architecture.transformer.linear.lora_rank = 0;
  archive.set_metadata("architecture", to_yaml(to_settings(architecture)));
  archive.set_metadata("parameters", std::to_string(count));
  if (model.origin()) archive.set_metadata("origin.retrained", "1");
  save_model(archive, output);
}

}  // namespace onmt
