#include "onmt/commands/score.h"

#include "apps/opennmt_flags.h"
#include "apps/program.h"
#include "onmt/io/output_file.h"

int main(int argc, char** argv) {
  using namespace onmt;
  const Program program = {
      .name = "onmt-score",
      .summary =
          "Scores translations against references with BLEU, chrF or TER, as sacreBLEU does.",
      .example = "onmt-score test.de -scorer chrf < pred.txt",
      .main_options = "ref hyp scorer json tokenizer compare",
      .translate_flags = translate_score_flags};

  return run_program<metrics::ScoreOptions>(
      program, argc, argv, [](const metrics::ScoreOptions& options, const Settings& given) {
        const metrics::Report report = metrics::score_files(options, given);
        write_file("-", options.json ? to_json(report) : to_text(report));
      });
}
