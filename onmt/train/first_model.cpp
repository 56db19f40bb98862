#include "onmt/train/first_model.h"

#include "onmt/models/embeddings.h"
#include "onmt/train/agreement.h"

namespace onmt {
namespace {

Index frozen_columns(TrainingTraits::Fix fix, const std::string& vectors,
                     const ReadOptions& reading) {
  if (fix != TrainingTraits::Fix::pretrained)
    return fix == TrainingTraits::Fix::all ? INT64_MAX : 0;
  if (vectors.empty())
    throw InputError(
        "To fix the pretrained columns, name their file with -pre_word_vecs_enc or _dec; to "
        "resume, use -auto_resume.");
  return pretrained_size(vectors, reading);
}

}  // namespace

std::unique_ptr<Model> make_model(Backend& backend, Communicator& communicator,
                                  const Start& start) {
  const TrainOptions& options = start.options;
  const auto& [source, target] = start.codecs;
  TrainingTraits traits = options.recipe.traits;
  traits.frozen_source_columns =
      frozen_columns(traits.fix_word_vecs_enc, options.pre_word_vecs_enc, options.reading);
  traits.frozen_target_columns =
      frozen_columns(traits.fix_word_vecs_dec, options.pre_word_vecs_dec, options.reading);
  auto model = declare_model(backend, options.architecture, source, target, traits);
  if (start.origin) {
    adopt_weights(*model, start.origin->archive(), options.recipe.seed);
    return model;
  }

  model->parameters().initialize(options.recipe.param_init, options.recipe.seed);
  if (!options.pre_word_vecs_enc.empty())
    load_pretrained(backend, options.pre_word_vecs_enc, options.reading, source,
                    *model->source_embedding());
  if (!options.pre_word_vecs_dec.empty())
    load_pretrained(backend, options.pre_word_vecs_dec, options.reading, target,
                    *model->target_embedding());
  if (!options.pre_word_vecs_enc.empty() || !options.pre_word_vecs_dec.empty())
    check_same_embeddings(communicator, *model);
  return model;
}

}  // namespace onmt
