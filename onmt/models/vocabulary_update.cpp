#include "onmt/models/vocabulary_update.h"

#include <algorithm>

#include "onmt/base/log.h"
#include "onmt/base/random.h"
#include "onmt/models/parameter_io.h"
#include "onmt/models/quantization.h"

namespace onmt {
namespace {

constexpr TokenId kFirstWord = kSpecialTokens.size();

// For each token of `now`: its id in `before`, or the ids of its pieces there, or none.
std::vector<std::vector<TokenId>> earlier_ids(const Vocabulary& now, const Codec& before) {
  std::vector<std::vector<TokenId>> ids(now.size());
  for (TokenId id = 0; id < now.size(); ++id) {
    const std::string_view token = now.token(id);
    const TokenId found = id < kFirstWord ? id : before.vocabulary().id(token);
    if (id < kFirstWord || found != kUnknown) {
      ids[id] = {found};
    } else if (before.tokenizer().has_subwords() && before.features().empty()) {
      ids[id] = before.look_up(token);
      if (std::ranges::any_of(ids[id], [&](TokenId part) { return before.is_fallback(part); }))
        ids[id].clear();
    }
  }
  return ids;
}

void adopt_rows(Backend& backend, Floats to, std::span<const float> from, const Codec& before,
                const std::vector<std::vector<TokenId>>& earlier, Random random) {
  constexpr float kNoise = 0.01;
  const Index cols = to.cols;
  // The mean leaves out byte-fallback tokens, which training has pushed far from all others.
  std::vector<double> sums(cols);
  Index counted = 0;
  for (TokenId id = 0; id < before.vocabulary().size(); ++id) {
    if (id != kUnknown && before.is_fallback(id)) continue;
    ++counted;
    for (Index col = 0; col < cols; ++col) sums[col] += from[id * cols + col];
  }

  std::vector<float> values(to.size());
  for (Index id = 0; id < to.rows; ++id)
    for (Index col = 0; col < cols; ++col) {
      float& value = values[id * cols + col];
      for (const TokenId part : earlier[id])
        value += from[part * cols + col] / float(earlier[id].size());
      if (earlier[id].empty())
        value = float(sums[col] / double(counted)) + random.uniform(-kNoise, kNoise);
    }
  upload(backend, to, values);
}

}  // namespace

Codec merged(const Codec& codec, const Vocabulary& more) {
  const Vocabulary& own = codec.vocabulary();
  std::vector<std::string> words;
  for (TokenId id = kFirstWord; id < own.size(); ++id) words.emplace_back(own.token(id));
  for (TokenId id = kFirstWord; id < more.size(); ++id)
    if (own.id(more.token(id)) == kUnknown) words.emplace_back(more.token(id));
  return codec.with_vocabulary(Vocabulary(words));
}

void adopt_weights(Model& model, const Archive& origin, Index seed) {
  ParameterStore& store = model.parameters();
  std::vector<const Parameter*> adopted;
  std::vector<float> storage;
  const auto adopt_side = [&](const char* side, const Codec& codec,
                              std::initializer_list<const Parameter*> parameters) {
    const Codec before = Codec::load(origin, side);
    if (before.vocabulary() == codec.vocabulary()) return;
    if (model.architecture().has_crf() && &codec == &model.target_codec())
      throw InputError("A CRF's tags cannot change. Prepare the data with the model's -tgt_vocab.");
    const auto earlier = earlier_ids(codec.vocabulary(), before);
    Index kept = kFirstWord;
    for (TokenId id = kFirstWord; id < codec.vocabulary().size(); ++id)
      if (before.vocabulary().id(codec.vocabulary().token(id)) != kUnknown) ++kept;
    const Index added = codec.vocabulary().size() - kept;
    log::info("The {} vocabulary keeps {} tokens, gains {} and loses {}", side, kept, added,
              before.vocabulary().size() - kept);
    for (const Parameter* p : parameters) {
      if (p == nullptr) continue;
      const Floats rows = p->kind() == Parameter::Kind::bias ? p->value().as_column() : p->value();
      const auto stored =
          stored_floats(origin, p->name(), before.vocabulary().size(), rows.cols, storage);
      if (std::ssize(stored) != before.vocabulary().size() * rows.cols)
        throw origin.damaged(fmt::format("'{}' does not fit its vocabulary", p->name()));
      adopt_rows(store.backend(), rows, stored, before, earlier, Random(seed, adopted.size()));
      origin.release(p->name());
      adopted.push_back(p);
    }
  };

  store.allocate();
  if (model.source_embedding() != nullptr)
    adopt_side("source", model.source_codec(), {model.source_embedding()});
  adopt_side("target", model.target_codec(),
             {model.target_embedding(), &model.generator().weight(), &model.generator().bias()});
  for (const Parameter& p : store.parameters()) {
    if (std::ranges::count(adopted, &p) > 0) continue;
    if (origin.holds<std::int8_t>(p.name()))
      upload(store.backend(), p.value(),
             stored_floats(origin, p.name(), p.rows(), p.cols(), storage));
    else
      load_parameter(origin, p.name(), store.backend(), p.value());
  }
  origin.check_unchanged();
}

}  // namespace onmt
