// onmt-model info.
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/models/model_tools.h"
#include "onmt/text/direction.h"

namespace onmt {
namespace {

std::string section(std::string_view title, const Settings& settings) {
  std::string text = fmt::format("{}:\n", title);
  for_each_part(to_yaml(settings), '\n', [&](std::string_view line) {
    text += fmt::format("  {}\n", log::printable(line));
  });
  return text;
}

}  // namespace

void InfoOptions::describe(OptionSet& v) {
  v.group("Input");
  v("model", model, kModelHelp).model().positional().required();
}

std::string model_info(const InfoOptions& options) {
  const ModelFile file(options.model);
  file.check();
  const Archive& archive = file.archive();
  Settings facts;
  for (const char* key :
       {"format", "version", "model_type", "parameters", "quantization", "validation_metric",
        "validation_score", "checksum", "origin.name", "origin.license"})
    if (archive.has_metadata(key)) facts[key].values = {archive.metadata(key)};
  if (Shortlist::is_in(archive)) facts["shortlist"].values = {"true"};
  std::string text = section("file", facts);

  for (const std::string side : {"source", "target"}) {
    const Codec codec = Codec::load(archive, side);
    Settings own = codec.tokenizer().has_rules()
                       ? to_settings(codec.tokenizer().parts().words.rules())
                       : Settings{};
    own["vocabulary"].values = {std::to_string(codec.vocabulary().size())};
    own["features"].values = {std::to_string(codec.features().size())};
    if (!codec.language().empty()) own["language"].values = {codec.language()};
    if (codec.has_byte_fallback()) own["byte_fallback"].values = {"true"};
    for (const char* key : {"tokenizer", "normalization"})
      own[key].values = {archive.metadata(side + "." + key)};
    text += section(side, own);
  }
  const Codec source = Codec::load(archive, "source"), target = Codec::load(archive, "target");
  if (const Directions directions(source, target); directions.is_multilingual())
    text += section("languages", {{"pairs", {{directions.pairs_in_words()}}}});
  for (const char* key : {"architecture", "decoding", "recipe", "state"})
    if (archive.has_metadata(key)) text += section(key, file.settings(key));
  return text;
}

}  // namespace onmt
