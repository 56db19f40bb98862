#include "onmt/models/model_output.h"

#include "onmt/base/log.h"

namespace onmt {

void ModelOutput::describe(OptionSet& v, std::string_view help) {
  v("output_model", output_model, help).common();
  v("force", force, "Replace that file if it exists.");
}

ModelOutput ModelOutput::or_beside(std::filesystem::path input, std::string_view suffix) const {
  input.replace_filename(input.stem().string().append(suffix) + input.extension().string());
  return {output_model.empty() ? input.string() : output_model, force};
}

OutputFile ModelOutput::open() const {
  if (!force && std::filesystem::exists(output_model))
    throw InputError("'{}' exists. Name another -output_model, or add -force.", output_model);
  return OutputFile(output_model, OutputFile::Use::archive);
}

void save_model(const ArchiveWriter& archive, OutputFile& file) {
  archive.write(file);
  file.commit();
  log::info("Saved '{}'.", file.path());
}

}  // namespace onmt
