#include "onmt/models/vocabulary_update.h"

#include <algorithm>

#include "onmt/base/log.h"
#include "onmt/base/random.h"
#include "onmt/models/parameter_io.h"

namespace onmt {
namespace {

constexpr TokenId kFirstWord = kSpecialTokens.size();

// For each token of `now`, its id in `before`, or kNoRow.
std::vector<TokenId> earlier_ids(const Vocabulary& now, const Vocabulary& before) {
  std::vector<TokenId> ids(now.size());
  for (TokenId id = 0; id < now.size(); ++id) {
    const TokenId found = before.id(now.token(id));
    ids[id] = id < kFirstWord ? id : found == kUnknown ? kNoRow : found;
  }
  return ids;
}

void adopt_rows(Backend& backend, Tensor to, std::span<const float> from,
                const std::vector<TokenId>& earlier, Random random) {
  constexpr float kNoise = 0.01;
  const Index cols = to.cols;
  std::vector<double> sums(cols);
  for (Index i = 0; i < std::ssize(from); ++i) sums[i % cols] += from[i];

  std::vector<float> values(to.size());
  for (Index id = 0; id < to.rows; ++id)
    for (Index col = 0; col < cols; ++col)
      values[id * cols + col] = earlier[id] != kNoRow
                                    ? from[earlier[id] * cols + col]
                                    : float(sums[col] * double(cols) / double(from.size())) +
                                          random.uniform(-kNoise, kNoise);
  upload(backend, to, values);
}

}  // namespace

bool extends(const Codec& larger, const Codec& smaller) {
  const Vocabulary& words = smaller.vocabulary();
  if (!(larger.tokenizer() == smaller.tokenizer()) || larger.vocabulary().size() < words.size())
    return false;
  for (TokenId id = kFirstWord; id < words.size(); ++id)
    if (larger.vocabulary().token(id) != words.token(id)) return false;
  return true;
}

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
  const auto adopt_side = [&](const char* side, const Codec& codec,
                              std::initializer_list<const Parameter*> parameters) {
    const Codec before = Codec::load(origin, side);
    if (before.vocabulary() == codec.vocabulary()) return;
    if (model.architecture().has_crf() && &codec == &model.target_codec())
      throw InputError("A CRF's tags cannot change. Prepare the data with the model's -tgt_vocab.");
    const std::vector<TokenId> earlier = earlier_ids(codec.vocabulary(), before.vocabulary());
    const Index added = std::ranges::count(earlier, kNoRow);
    const Index kept = std::ssize(earlier) - added;
    log::info("The {} vocabulary keeps {} tokens, gains {} and loses {}", side, kept, added,
              before.vocabulary().size() - kept);
    for (const Parameter* p : parameters) {
      if (p == nullptr) continue;
      const Tensor rows = p->kind() == Parameter::Kind::bias ? p->value().as_column() : p->value();
      const std::span<const float> stored = origin.array<float>(p->name());
      if (std::ssize(stored) != before.vocabulary().size() * rows.cols)
        throw origin.damaged(fmt::format("'{}' does not fit its vocabulary", p->name()));
      adopt_rows(store.backend(), rows, stored, earlier, Random(seed, adopted.size()));
      origin.release(p->name());
      adopted.push_back(p);
    }
  };

  store.allocate();
  if (model.source_embedding() != nullptr)
    adopt_side("source", model.source_codec(), {model.source_embedding()});
  adopt_side("target", model.target_codec(),
             {model.target_embedding(), &model.generator().weight(), &model.generator().bias()});
  for (const Parameter& p : store.parameters())
    if (std::ranges::count(adopted, &p) == 0)
      load_parameter(origin, p.name(), store.backend(), p.value());
}

}  // namespace onmt
