#include "onmt/train/start_check.h"

#include <fmt/format.h>

#include "onmt/base/log.h"
#include "onmt/base/version.h"
#include "onmt/formats/column_layout.h"
#include "onmt/metrics/tag_scores.h"
#include "onmt/train/batch_cursor.h"
#include "onmt/train/option_resolution.h"

namespace onmt {
namespace {

void warn_of_word_vectors(const TrainOptions& options) {
  const TrainingTraits& traits = options.recipe.traits;
  const bool has_source = !options.pre_word_vecs_enc.empty();
  const bool has_target = !options.pre_word_vecs_dec.empty();
  const bool is_shared = options.architecture.share_embeddings;
  if (is_shared && has_source && has_target)
    log::warning(
        "The sides share one table, so where both files have a word, the target's vector counts.");
  if (is_shared && (has_source || has_target)) return;
  if ((traits.fix_word_vecs_enc == TrainingTraits::Fix::all && !has_source) ||
      (traits.fix_word_vecs_dec == TrainingTraits::Fix::all && !has_target))
    log::warning(
        "Embeddings are fixed at their random start. -pre_word_vecs_enc and _dec read better "
        "ones.");
}

void check_data(const Architecture& a, const Dataset& data) {
  if (data.is_monolingual() && a.has_encoder())
    throw InputError("'{}' is one text, for a language model. Add -model_type lm.", data.path());
  const auto layout = ColumnLayout::stored_as(data.source_codec().input_form().columns);
  const bool is_lisa = a.model_type == ModelType::lisa;
  if (layout && layout->has_analyses() && !is_lisa)
    throw InputError("'{}' has trees and roles. Add -config lisa.", data.path());
  if (is_lisa && !(layout && layout->has_analyses()))
    throw InputError("LISA needs trees and roles. Prepare '{}' with -format lisa.", data.path());
  if (a.translates() && !data.source_codec().input_form().columns.empty())
    throw InputError("'{}' is tagged columns. Add -model_type seqtagger.", data.path());
  if (a.has_decoder() || is_lisa) return;
  if (data.source_codec().has_byte_fallback() && data.first_unequal_pair())
    throw InputError(
        "A tagger needs one tag for each word, and '{}' is split into subwords. Prepare the data "
        "with -check_plength, or with -subword none.",
        data.path());
  if (const auto place = data.first_unequal_pair())
    throw InputError(
        "A tagger needs one tag for each token, and in '{}', {} has another number. Fix it, or "
        "prepare the data with -check_plength, which drops such pairs.",
        data.path(), *place);
  if (a.char_size > 0 && !data.valid().has_surface_forms() &&
      data.source_codec().input_form().frame_size == 0)
    throw InputError("-char_size needs the words' spellings. Prepare '{}' with -check_plength.",
                     data.path());
}

void warn_of_ineffective_sizes(const Architecture& a, const Codec& source, const Codec& target) {
  if (source.features().empty() && target.features().empty() &&
      (a.feat_merge != Architecture{}.feat_merge ||
       a.feat_vec_exponent != Architecture{}.feat_vec_exponent))
    log::warning("The data has no word features, so the -feat_ options have no effect.");
  if (source.input_form().frame_size > 0 &&
      (a.src_word_vec_size != Architecture{}.src_word_vec_size ||
       (!a.has_decoder() && a.word_vec_size > 0)))
    log::warning("The source is vectors, so the size of its embeddings has no effect.");
  if (a.valid_spans && !marks_spans(target.vocabulary()))
    log::warning("Not all tags are O, B-X or I-X, so -valid_spans may have no effect.");
}

// Everything that must be equal on all workers, under the name that a message gives it.
Settings facts_of(const Start& start, const Corpora& data, const Backend& backend) {
  const TrainOptions& options = start.options;
  Settings facts;
  for (const Settings& part : {to_settings(options.architecture), to_settings(options.recipe),
                               to_settings(options.decoding)})
    for (const auto& [name, setting] : part) facts["-" + name] = setting;
  const auto note = [&](const char* name, const auto& value) {
    facts[name].values = {fmt::to_string(value)};
  };
  note("-precision", name_of(backend.mode().precision));
  note("-save_model", options.save_model);
  note("-update_vocab", int(options.update_vocab));
  note("-pre_word_vecs_enc", !options.pre_word_vecs_enc.empty());
  note("-pre_word_vecs_dec", !options.pre_word_vecs_dec.empty());
  note("the first epoch and batch",
       fmt::format("{} {}", start.state.position.epoch, start.state.position.batches_done));
  note("-dry_run", options.dry_run);
  note("-replay_update", options.replay_update);
  note("-max_rollbacks", options.max_rollbacks);
  note("the data's checksum", data.fingerprint());
  note("the starting model's checksum",
       start.model_file ? start.model_file->archive().metadata("checksum") : "none");
  note("onmt's commit", commit());
  return facts;
}

}  // namespace

void check_start(const Start& start, const Corpora& data) {
  const TrainOptions& options = start.options;
  const Architecture& a = options.architecture;
  for (const Dataset& one : data.all()) check_data(a, one);
  const bool has_words = a.has_encoder() && start.codecs[kSource].input_form().frame_size == 0;
  if (!options.pre_word_vecs_enc.empty() && !has_words)
    throw InputError(
        "The model has no source words for -pre_word_vecs_enc. Try -pre_word_vecs_dec.");
  if (!options.pre_word_vecs_dec.empty() && !a.has_decoder())
    throw InputError(
        "A tagger has no target words for -pre_word_vecs_dec. Use -pre_word_vecs_enc.");
}

void describe_start(const Start& start, const Corpora& data) {
  const auto& [source, target] = start.codecs;
  const Index words = target.vocabulary().size();
  log::info("Data: {} training and {} validation pairs; vocabularies of {} and {}",
            data.train_size(), data.first().valid().size(), source.vocabulary().size(), words);
  if (const Index candidates = start.options.recipe.traits.sample_vocab; candidates >= words)
    log::warning("-sample_vocab {} covers the whole vocabulary, and so saves nothing.", candidates);
  const Architecture& a = start.options.architecture;
  if (!a.has_encoder() && !data.first().is_monolingual())
    log::info("The language model learns the target side");
  if (start.options.recipe.loader.asks_to_augment() && !can_augment(data.first()))
    log::info(
        "-augment is not used. It needs pairs of plain text in subwords, and no pretrained model's "
        "prompt");
  warn_of_ineffective_sizes(a, source, target);
  if (!start.model_file) warn_of_word_vectors(start.options);
}

void check_workers_match(Communicator& communicator, const Start& start, const Corpora& data,
                         const Backend& backend) {
  if (communicator.size() == 1) return;
  const std::vector<std::string> all = communicator.gather(to_yaml(facts_of(start, data, backend)));
  const Settings first = parse_yaml(all[0], "rank 0");
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    const auto changes = changes_between(first, parse_yaml(all[rank], "another rank"));
    if (!changes.empty())
      throw InputError(
          "The ranks differ in {}: rank 0 has {}, and rank {} has {}. Give all the same "
          "command, and the same files on a shared file system.",
          changes[0].name, changes[0].was, rank, changes[0].is);
  }
}

}  // namespace onmt
