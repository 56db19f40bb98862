#include "onmt/train/agreement.h"

#include <fmt/format.h>

#include "onmt/base/checksum.h"
#include "onmt/base/version.h"

namespace onmt {
namespace {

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
       start.origin ? start.origin->archive().metadata("checksum") : "none");
  note("onmt's commit", commit());
  return facts;
}

std::string value_in(const Settings& facts, const std::string& name) {
  return facts.contains(name) ? fmt::to_string(fmt::join(facts.at(name).values, " "))
                              : "its default";
}

}  // namespace

void check_agreement(Communicator& communicator, const Start& start, const Corpora& data,
                     const Backend& backend) {
  if (communicator.size() == 1) return;
  const std::vector<std::string> all = communicator.gather(to_yaml(facts_of(start, data, backend)));
  const Settings first = parse_yaml(all[0], "rank 0");
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    const Settings other = parse_yaml(all[rank], "another rank");
    for (const Settings* facts : {&first, &other})
      for (const auto& [name, setting] : *facts)
        if (value_in(first, name) != value_in(other, name))
          throw InputError(
              "The ranks differ in {}: rank 0 has {}, and rank {} has {}. Give all the same "
              "command, and the same files on a shared file system.",
              name, value_in(first, name), rank, value_in(other, name));
  }
}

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

}  // namespace onmt
