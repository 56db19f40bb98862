#include "onmt/models/vocabulary_update.h"

#include <algorithm>

#include "onmt/base/log.h"
#include "onmt/base/random.h"
#include "onmt/base/unicode.h"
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

// Reads a stored matrix or bias that has a row for each token of `codec`.
class StoredRows {
 public:
  StoredRows(const Archive& archive, std::string name, const Codec& codec, Index cols)
      : archive_(archive), name_(std::move(name)), codec_(codec), row_(cols), mean_(cols) {
    const Index tokens = codec.vocabulary().size();
    if (!archive.holds<std::int8_t>(name_) &&
        std::ssize(archive.array<float>(name_)) != tokens * cols)
      throw archive.damaged(fmt::format("'{}' does not fit its vocabulary", name_));
    // The mean leaves out byte-fallback tokens, which training has pushed far from all others.
    std::vector<double> sums(cols);
    Index counted = 0;
    for (TokenId id = 0; id < tokens; ++id) {
      if (id != kUnknown && codec.is_fallback(id)) continue;
      ++counted;
      std::ranges::transform(sums, row(id), sums.begin(), std::plus());
    }
    for (Index col = 0; col < cols; ++col) mean_[col] = float(sums[col] / double(counted));
  }

  // Adds `share` times a token's row to `sum`.
  void add(TokenId id, float share, std::span<float> sum) {
    for (Index col = 0; const float value : row(id)) sum[col++] += share * value;
  }
  void add_mean(float share, std::span<float> sum) const {
    for (Index col = 0; const float value : mean_) sum[col++] += share * value;
  }

 private:
  std::span<const float> row(TokenId id) {
    constexpr Index kRowsBetweenReleases = 2048;
    if (++rows_read_ % kRowsBetweenReleases == 0) archive_.release(name_);
    read_stored_row(archive_, name_, codec_.vocabulary().size(), id, row_);
    return row_;
  }

  const Archive& archive_;
  std::string name_;
  const Codec& codec_;
  std::vector<float> row_;
  std::vector<float> mean_;
  Index rows_read_ = 0;
};

// A pretrained model has learned to read and write <unk> where a new character stands, so the
// character starts there. The same letter in lower case tells it from the other new ones.
void start_new_token(std::string_view token, const Codec& before, StoredRows& stored,
                     Random& random, std::span<float> row) {
  constexpr float kNoise = 0.01, kShareOfLowerCase = 0.5;
  if (!before.tokenizer().parts().imported_rules.keeps_unknown_pieces) {
    stored.add_mean(1, row);
    for (float& value : row) value += random.uniform(-kNoise, kNoise);
    return;
  }
  stored.add(kUnknown, 1, row);
  if (const TokenId lower = before.vocabulary().id(to_lower(token)); lower != kUnknown) {
    stored.add(lower, kShareOfLowerCase, row);
    stored.add_mean(-kShareOfLowerCase, row);
  }
}

void adopt_rows(Backend& backend, Floats to, StoredRows stored, const Codec& before,
                const Vocabulary& now, const std::vector<std::vector<TokenId>>& earlier,
                Random random) {
  const Index rows_at_once = ceil_div(1 << 18, to.cols);
  for (Index first = 0; first < to.rows; first += rows_at_once) {
    const Floats part = to.slice(first, std::min(rows_at_once, to.rows - first));
    std::vector<float> values(part.size());
    for (auto id = TokenId(first); id < first + part.rows; ++id) {
      const std::span row = std::span(values).subspan((id - first) * to.cols, to.cols);
      for (const TokenId piece : earlier[id]) stored.add(piece, 1 / float(earlier[id].size()), row);
      if (earlier[id].empty()) start_new_token(now.token(id), before, stored, random, row);
    }
    upload(backend, part, values);
  }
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
      adopt_rows(store.backend(), rows, {origin, p->name(), before, rows.cols}, before,
                 codec.vocabulary(), earlier, Random(seed, adopted.size()));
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
    if (std::ranges::count(adopted, &p) > 0 || p.kind() == Parameter::Kind::new_rows) continue;
    if (p.kind() == Parameter::Kind::adapter && !origin.contains(p.name()))
      store.draw(p, /*range=*/0, seed);
    else if (origin.holds<std::int8_t>(p.name()))
      upload(store.backend(), p.value(),
             stored_floats(origin, p.name(), p.rows(), p.cols(), storage));
    else
      load_parameter(origin, p.name(), store.backend(), p.value());
  }
  store.read_new_rows(store.values());
  origin.check_unchanged();
}

}  // namespace onmt
