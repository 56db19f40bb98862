#include "onmt/train/final_scores.h"

#include <array>

#include "onmt/base/log.h"
#include "onmt/metrics/corpus_scores.h"
#include "onmt/models/model_file.h"
#include "onmt/models/parameter_io.h"
#include "onmt/train/parent_model.h"
#include "onmt/train/validator.h"

namespace onmt {
namespace {

bool holds_for_any_worker(Communicator& communicator, bool condition) {
  std::array count = {condition ? 1.0 : 0.0};
  communicator.sum(count);
  return count[0] > 0;
}

std::map<std::string, double> translate_and_score(const TranslationModel& model,
                                                  const Dataset& data,
                                                  const DecodingOptions& decoding,
                                                  Communicator& communicator,
                                                  const StopRequest& stop) {
  const Index pairs_at_once = 4 * Validator::kTranslationBatch * communicator.size();
  const Index size = data.valid().size();
  Translator translator(model, decoding);
  std::vector<std::string> hypotheses;
  double longest_part = 0;
  for (Index first = 0; first < size; first += pairs_at_once) {
    const std::optional<StopCause> cause = stop.cause(0.6 * longest_part);
    if (holds_for_any_worker(communicator, cause.has_value())) break;
    const Stopwatch part;
    for (std::string& line : translate_validation(
             translator, data, first, std::min(pairs_at_once, size - first), communicator))
      hypotheses.push_back(std::move(line));
    longest_part = std::max(longest_part, part.seconds());
  }
  if (hypotheses.empty()) {
    log::info("There is no time left to translate the validation set for the report");
    return {};
  }
  std::vector<std::string> references = valid_references(data);
  references.resize(hypotheses.size());
  const double bleu = corpus_bleu(hypotheses, references, model.target_codec().language());
  const double chrf = corpus_chrf(hypotheses, references);
  const std::string part =
      std::ssize(hypotheses) < size ? fmt::format(" (first {} pairs)", hypotheses.size()) : "";
  log::info("On the validation set{}, the best model scores BLEU {:.2f} and chrF {:.2f}", part,
            bleu, chrf);
  return {{"BLEU" + part, bleu}, {"chrF" + part, chrf}};
}

}  // namespace

std::map<std::string, double> final_scores(TranslationModel& model, const std::string& best,
                                           const Dataset& data, const DecodingOptions& decoding,
                                           Communicator& communicator, const StopRequest& stop) {
  communicator.barrier();  // Rank 0 has saved the file.
  std::unique_ptr<ParentModel> parent;
  bool has_failed = false;
  try {
    const ModelFile file(best);
    parent = ParentModel::load(file, data, model.backend());
    if (!parent) {
      load_parameters(file.archive(), "", model.parameters(), model.parameters().values());
      model.parameters().values_changed();
    }
  } catch (const InputError& error) {
    log::warning("The report has no final scores. {}", error.what());
    has_failed = true;
  }
  if (holds_for_any_worker(communicator, has_failed)) return {};
  return translate_and_score(parent ? dynamic_cast<TranslationModel&>(*parent->model) : model,
                             parent ? parent->data : data, decoding, communicator, stop);
}

}  // namespace onmt
