#include "onmt/train/first_model.h"

#include <algorithm>

#include "onmt/base/checksum.h"
#include "onmt/models/embeddings.h"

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

// Byte-fallback tokens never occur as training targets. Without label smoothing their logits would
// fall for ever, which stalls a small model, so their biases start low.
void make_byte_pieces_unlikely(Model& model) {
  constexpr float kBias = -12;
  const Codec& target = model.target_codec();
  if (!target.has_byte_fallback()) return;
  const Floats biases = model.generator().bias().value();
  std::vector<float> values = download(model.backend(), biases);
  for (TokenId id = 0; id < target.vocabulary().size(); ++id)
    if (id != kUnknown && target.is_fallback(id)) values[id] = kBias;
  upload(model.backend(), biases, values);
}

// Each worker reads the word vectors itself, so their results are compared.
void check_same_embeddings(Communicator& communicator, const Model& model) {
  constexpr Index kRowsAtOnce = 1024;
  if (communicator.size() == 1) return;
  Checksum checksum;
  for (const Parameter* table : {model.source_embedding(), model.target_embedding()})
    for (Index row = 0; table != nullptr && row < table->rows(); row += kRowsAtOnce) {
      const auto values = download(
          model.backend(), table->value().slice(row, std::min(kRowsAtOnce, table->rows() - row)));
      checksum.add(std::as_bytes(std::span(values)));
    }
  const std::vector<std::string> all = communicator.gather(std::to_string(checksum.value()));
  for (std::size_t rank = 1; rank < all.size(); ++rank)
    if (all[rank] != all[0])
      throw InputError("Ranks 0 and {} have read different word vectors. Give all the same files.",
                       rank);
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
  if (start.model_file) {
    adopt_weights(*model, start.model_file->archive(), options.recipe.seed);
    return model;
  }

  model->parameters().initialize(options.recipe.param_init, options.recipe.seed);
  if (traits.label_smoothing == 0) make_byte_pieces_unlikely(*model);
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
