#include "onmt/train/train.h"

#include "onmt/base/log.h"
#include "onmt/checks/fast_paths.h"
#include "onmt/train/trainer.h"

namespace onmt {
namespace {

std::unique_ptr<TranslationModel> new_model(Backend& backend, const TrainOptions& options,
                                            const Dataset& data) {
  auto model =
      std::make_unique<TranslationModel>(backend, options.architecture, data.source_codec(),
                                         data.target_codec(), options.recipe.regularization);
  model->parameters().initialize(options.recipe.param_init, options.recipe.seed);
  return model;
}

std::unique_ptr<TranslationModel> stored_model(Backend& backend, const TrainOptions& options,
                                               const Dataset& data, const ModelFile& origin) {
  auto model = origin.load(backend, options.recipe.regularization);
  const bool has_same_source = model->source_codec() == data.source_codec();
  if (!has_same_source || !(model->target_codec() == data.target_codec()))
    throw InputError(
        "'{0}' and '{1}' have different {2} vocabularies, so their ids mean different words. "
        "Prepare the data with 'onmt-preprocess -vocab_from {0}'.",
        origin.archive().path(), data.path(), has_same_source ? "target" : "source");
  return model;
}

// The weights and the buffers like them. Gradients and batches come on top.
Index least_bytes(const TrainOptions& options, const Dataset& data) {
  const std::unique_ptr<Backend> host = open_device({.threads = 1});
  const TranslationModel unallocated(*host, options.architecture, data.source_codec(),
                                     data.target_codec());
  const Index copies =
      1 + options.recipe.optimizer.moments() + (options.recipe.average.average_decay > 0 ? 1 : 0);
  return copies * unallocated.parameters().weight_count() * Index(sizeof(float));
}

void run(const TrainOptions& options, const Settings& given, const ModelFile* origin) {
  refuse_idle_options(options, given);
  const Dataset data(options.data);
  const std::unique_ptr<Backend> backend = open_device(options.device, least_bytes(options, data));
  checks::verify_fast_paths(*backend, options.architecture);
  const std::unique_ptr<TranslationModel> model =
      origin != nullptr ? stored_model(*backend, options, data, *origin)
                        : new_model(*backend, options, data);
  Trainer trainer(options, data, *model);
  log::info("Data: {} training and {} validation pairs; vocabularies of {} and {}",
            data.train().size(), data.valid().size(), data.source_codec().vocabulary().size(),
            data.target_codec().vocabulary().size());
  log::info("Training {} parameters on {}", model->parameters().weight_count(),
            backend->description());
  if (origin != nullptr && options.continues) trainer.resume(*origin);
  trainer.run();
}

}  // namespace

void train(const TrainOptions& options, const Settings& given) {
  if (options.train_from.empty()) return run(options, given, nullptr);
  const ModelFile origin(options.train_from, options.continues ? "checkpoint" : "best");
  run(inherit_options(options, given, origin), given, &origin);
}

}  // namespace onmt
