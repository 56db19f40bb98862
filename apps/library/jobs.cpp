// The library's free functions.
#include "apps/library/call.h"
#include "apps/opennmt_flags.h"
#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/version.h"
#include "onmt/commands/preprocess_corpus.h"
#include "onmt/commands/score.h"
#include "onmt/train/train.h"

namespace onmt::v1 {

void preprocess(const Options& options, const std::stop_token& stop) {
  library::guarded(stop, [&](library::Call& call) {
    PreprocessCorpusOptions chosen;
    const Settings given =
        call.read(options, {translate_preprocess_flags}, [&](OptionSet& v) { chosen.describe(v); });
    preprocess_corpus(chosen, given);
  });
}

void train(const Options& options, const std::stop_token& stop) {
  library::guarded(stop, [&](library::Call& call) {
    TrainOptions chosen;
    const Settings given =
        call.read(options, {translate_train_flags}, [&](OptionSet& v) { chosen.describe(v); });
    try {
      onmt::train(chosen, given);
    } catch (const Interrupted& saved) {
      log::warning("{}", saved.what());
      throw;
    }
  });
}

Score score(const Texts& hypotheses, const std::vector<Texts>& references, const Options& options) {
  return library::guarded({}, [&](library::Call& call) {
    static constexpr auto kProgramOnly = std::to_array<std::string_view>(
        {"ref", "hyp", "json", "compare", "samples", "seed", "encoding"});
    metrics::ScoreOptions chosen;
    const Settings given = call.read(options, {translate_score_flags, kProgramOnly},
                                     [&](OptionSet& v) { chosen.describe(v); });

    if (hypotheses.empty() || references.empty())
      throw onmt::InputError("There is nothing to score. Give hypotheses and their references.");
    library::check_texts(hypotheses, "hypotheses");
    for (const Texts& reference : references) {
      library::check_texts(reference, "references");
      if (reference.size() != hypotheses.size())
        throw onmt::InputError(
            "There are {} hypotheses, and a list of references has {}. Give one for each.",
            hypotheses.size(), reference.size());
    }
    const std::vector<metrics::Lines> lists(references.begin(), references.end());
    const metrics::Report report = metrics::score_lines(chosen, given, hypotheses, lists);
    return Score{report.metric, report.system.score, report.system.details, report.signature};
  });
}

std::string_view version() { return onmt::version(); }

}  // namespace onmt::v1
