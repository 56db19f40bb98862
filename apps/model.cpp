#include "apps/opennmt_flags.h"
#include "apps/program.h"
#include "onmt/export/export_model.h"
#include "onmt/import/import_model.h"
#include "onmt/io/output_file.h"
#include "onmt/models/model_tools.h"
#include "onmt/report/compare_runs.h"

namespace onmt {
namespace {

struct Command {
  std::string command;

  void describe(OptionSet& v) {
    v.group("Command");
    v("command", command, "The first word. Followed by -h, it lists its own options.")
        .positional()
        .required()
        .placeholder =
        "info|average|release|quantize|shortlist|import|export|merge|embeddings|report";
  }
};

void print_info(const InfoOptions& options) { write_file("-", model_info(options)); }

// The command's name takes the place of the program's.
template <class Options>
int run_command(Program program, int argc, char** argv, void (*job)(const Options&)) {
  program.translate_flags = translate_model_flags;
  return run_program<Options>(program, argc - 1, argv + 1,
                              [&](const Options& options, const Settings&) { job(options); });
}

}  // namespace
}  // namespace onmt

int main(int argc, char** argv) {
  using namespace onmt;
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (command == "info")
    return run_command(
        {"onmt-model info", "Describes a model, as YAML.", "onmt-model info -model model"}, argc,
        argv, print_info);
  if (command == "average")
    return run_command(
        {"onmt-model average", "Averages the weights of several models.",
         "onmt-model average -models model_epoch1[0-3]_* -output_model mean.safetensors"},
        argc, argv, average_models);
  if (command == "release")
    return run_command(
        {"onmt-model release", "Writes a checkpoint's model without its training state.",
         "onmt-model release -model model_checkpoint.safetensors"},
        argc, argv, release_model);
  if (command == "quantize")
    return run_command({"onmt-model quantize", "Writes a translation model with int8 weights.",
                        "onmt-model quantize -model model -output_model small.safetensors"},
                       argc, argv, quantize_model);
  if (command == "shortlist")
    return run_command(
        {"onmt-model shortlist", "Learns which target words are worth scoring, and stores that.",
         "onmt-model shortlist -model model -data data -output_model fast.safetensors"},
        argc, argv, add_shortlist);
  if (command == "embeddings")
    return run_command({"onmt-model embeddings", "Writes a model's word vectors.",
                        "onmt-model embeddings -model model -side target -output target.vec"},
                       argc, argv, export_embeddings);
  if (command == "import")
    return run_command(
        {"onmt-model import", "Converts a model of OpenNMT-py, transformers or PEFT.",
         "onmt-model import -model model_step_50000.pt -output_model model.safetensors"},
        argc, argv, import_model);
  if (command == "export")
    return run_command(
        {"onmt-model export", "Writes a model for CTranslate2, transformers, Argos or PEFT.",
         "onmt-model export -model model -format ctranslate2 -output_model model-ct2"},
        argc, argv, export_model);
  if (command == "merge")
    return run_command({"onmt-model merge", "Adds a model's LoRA adapters to its weights.",
                        "onmt-model merge -model tuned -output_model merged.safetensors"},
                       argc, argv, merge_adapters);
  if (command == "report")
    return run_command({"onmt-model report", "Compares training runs in one HTML page.",
                        "onmt-model report small large -output compare.html"},
                       argc, argv, compare_runs);

  return run_program<Command>(
      {"onmt-model", "Works on model files.", "onmt-model info -model model"}, argc, argv,
      [](const Command& given, const Settings&) {
        throw InputError("'{}' is not a command, or does not come first. -h lists them.",
                         given.command);
      });
}
