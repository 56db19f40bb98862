#include "apps/program.h"
#include "onmt/models/embeddings.h"

namespace {

constexpr std::string_view kExample =
    "onmt-model embeddings -model model -side target -output target.vec";

struct Command {
  std::string command;

  void describe(onmt::OptionSet& v) {
    v.group("Command");
    v("command", command, "The first word: embeddings. Followed by -h, it lists its own options.")
        .positional()
        .required();
  }
};

}  // namespace

int main(int argc, char** argv) {
  using namespace onmt;
  if (argc > 1 && std::string_view(argv[1]) == "embeddings")
    return run_program<ExportOptions>(
        {.name = "onmt-model embeddings",
         .summary = "Writes a model's word vectors.",
         .example = kExample},
        argc - 1, argv + 1,
        [](const ExportOptions& options, const Settings&) { export_embeddings(options); });

  return run_program<Command>(
      {.name = "onmt-model", .summary = "Works on model files.", .example = kExample}, argc, argv,
      [](const Command& given, const Settings&) {
        throw InputError("'{}' is not a command, or does not come first. Try: {}", given.command,
                         kExample);
      });
}
