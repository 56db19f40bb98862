// onmt-model release: a copy of a model without what only training needs.
#include "onmt/models/model_tools.h"

namespace onmt {

void ReleaseOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("model", model, kModelHelp).model().positional().required();
  output.describe(v, "Where the result goes. By default, the file's name with _release.");
}

void release_model(const ReleaseOptions& options) {
  const ModelFile file(options.model);
  file.check();
  OutputFile output = options.output.or_beside(file.archive().path(), "_release").open();
  save_model(copy_of_model(file, [](const std::string&) { return false; }), output);
}

}  // namespace onmt
