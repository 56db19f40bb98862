#include "onmt/train/batch_cursor.h"

#include <algorithm>
#include <numeric>

#include "onmt/base/log.h"
#include "onmt/data/recoder.h"
#include "onmt/text/language_tag.h"

namespace onmt {
namespace {

// The first window's count, plus 1% so that later windows seldom need more batches.
Index count_batches(const Windows& windows, const BatchOptions& options) {
  const Index count = BatchPlan::in_order(windows[0], options).size();
  return windows.is_whole_corpus() ? count
                                   : std::min(count + ceil_div(count, 100), windows.min_pairs());
}

bool has_unknown(std::span<const TokenId> ids) { return std::ranges::count(ids, kUnknown) > 0; }

}  // namespace

bool can_augment(const Dataset& data) {
  const auto is_plain = [](const Codec& codec) {
    return codec.tokenizer().has_subwords() && codec.features().empty() &&
           codec.prompts() == nullptr;
  };
  return !data.is_monolingual() && is_plain(data.source_codec()) && is_plain(data.target_codec());
}

bool can_reverse(const BySide<Codec>& codecs) {
  return codecs[kSource].vocabulary() == codecs[kTarget].vocabulary() &&
         std::ranges::all_of(codecs, [](const Codec& codec) {
           return codec.features().empty() && codec.prompts() == nullptr &&
                  codec.input_form().frame_size == 0;
         });
}

void LoaderOptions::describe(OptionSet& v) {
  batching.describe(v);
  mixing.describe(v);
  v("subword_sampling", subword_sampling,
    "Subword regularisation: the probability of BPE-dropout, or unigram's alpha; 0 turns it off.",
    fraction())
      .as_switch("0.1");
  v("augment", augment,
    "Change some pairs at random: any of capitals, title_case, typos, punctuation and symbols; or "
    "none.");
  v("curriculum", curriculum, "Epochs in which the shortest batches come first.", at_least(0));
  v("bidirectional_epochs", bidirectional_epochs,
    "The first epochs, in which half of the pairs go from the target to the source.", at_least(0));
}

BatchCursor::BatchCursor(const Corpora& corpora, const LoaderOptions& options, Index seed,
                         Index batches_per_update, const DataPosition& position)
    : batching_(options.batching),
      seed_(seed),
      batches_per_update_(batches_per_update),
      windows_(corpora, options.mixing, seed),
      codecs_{corpora.first().source_codec(), corpora.first().target_codec()},
      curriculum_(options.curriculum),
      bidirectional_epochs_(options.bidirectional_epochs),
      batches_per_window_(count_batches(windows_, batching_)),
      batches_per_epoch_(batches_per_window_ * windows_.per_epoch()),
      position_(position) {
  if (position.batches_done >= batches_per_epoch_)
    throw InputError("An epoch has only {} iterations. Lower -start_iteration.",
                     updates_per_epoch());
  if (options.asks_to_augment() && can_augment(corpora.first()))
    augmentation_.emplace(options.augment);
  if (options.subword_sampling == 0) return;
  for (const Codec& codec : {corpora.first().source_codec(), corpora.first().target_codec()})
    samplers_.emplace_back(codec, options.subword_sampling);
  if (std::ranges::none_of(samplers_, &SubwordSampler::has_choices))
    throw InputError(
        "-subword_sampling needs data that was prepared with -subword bpe or unigram.");
}

// A run that resumes with another number of workers keeps the current window's order, so that no
// pair is repeated or missed.
void BatchCursor::plan_window() {
  const Index done = position_.batches_done;
  const Index start = done - done % batches_per_window_;
  const Index window = (position_.epoch - 1) * windows_.per_epoch() + done / batches_per_window_;
  if (done == start || position_.group == 0) position_.group = batches_per_update_;
  plan_ = BatchPlan::shuffled(windows_[window], batching_, Random(seed_, window + 1),
                              {.count = batches_per_window_,
                               .group = position_.group,
                               .lead = round_up(start, position_.group) - start,
                               .is_shortest_first = position_.epoch <= curriculum_});
}

// A pair stays as it is if a side has or would get an unknown token, or would grow much.
void BatchCursor::augment(TokenPair& pair) const {
  constexpr std::size_t kMaxGrowth = 50;  // In tokens.
  Random random = noise_of(pair, Noise::augmentation);
  const Augmentation::Draw draw = augmentation_->draw(random);
  if (!draw.any() || pair.source.empty() || has_unknown(pair.source) || has_unknown(pair.target))
    return;
  BySide<std::string> texts = {text_of(pair.source, codecs_[kSource]),
                               text_of(pair.target, codecs_[kTarget])};
  const std::string tag(language_tag_in(texts[kSource], codecs_[kSource].tokenizer()));
  texts[kSource].erase(0, tag.size());
  Augmentation::apply(draw, texts, random);

  const auto ids =
      std::make_shared<std::vector<TokenId>>(codecs_[kSource].encode(tag + texts[kSource]).ids);
  const std::size_t source_length = ids->size();
  std::ranges::copy(codecs_[kTarget].encode(texts[kTarget]).ids, std::back_inserter(*ids));
  if (source_length == 0 || source_length == ids->size() || has_unknown(*ids) ||
      source_length > pair.source.size() + kMaxGrowth ||
      ids->size() - source_length > pair.target.size() + kMaxGrowth)
    return;
  pair.source = std::span(*ids).first(source_length);
  pair.target = std::span(*ids).subspan(source_length);
  pair.own_ids = ids;
}

// A pair whose source has a tag stays as it is, or the model would learn to write tags.
void BatchCursor::maybe_reverse(TokenPair& pair) const {
  if (noise_of(pair, Noise::direction).below(2) == 0 &&
      leading_tag(text_of(pair.source, codecs_[kSource])).empty())
    std::swap(pair.source, pair.target);
}

Batch BatchCursor::resampled(std::span<const TokenPair> pairs) const {
  Batch batch(pairs.begin(), pairs.end());
  if (position_.epoch <= bidirectional_epochs_)
    for (TokenPair& pair : batch) maybe_reverse(pair);
  if (augmentation_)
    for (TokenPair& pair : batch) augment(pair);
  if (samplers_.empty()) return batch;
  for (TokenPair& pair : batch) {
    Random random = noise_of(pair, Noise::subwords);
    const auto ids = std::make_shared<std::vector<TokenId>>();
    samplers_[0].sample(pair.source, random, *ids);
    const std::size_t source_length = ids->size();
    samplers_[1].sample(pair.target, random, *ids);
    pair.source = std::span(*ids).first(source_length);
    pair.target = std::span(*ids).subspan(source_length);
    pair.own_ids = ids;
  }
  return batch;
}

GlobalBatch BatchCursor::next() {
  GlobalBatch batches(std::min(batches_per_update_, batches_per_epoch_ - position_.batches_done));
  for (Batch& batch : batches) {
    if (!plan_) plan_window();
    batch = resampled((*plan_)[position_.batches_done % batches_per_window_]);
    ++position_.batches_done;
    log::debug("Batch of lines {}", line_numbers(batch));
    if (position_.batches_done % batches_per_window_ == 0) plan_.reset();
  }
  return batches;
}

void BatchCursor::start_next_epoch() {
  ++position_.epoch;
  position_.batches_done = 0;
}

std::vector<Batch> BatchCursor::largest_batches() const {
  constexpr Index kEnough = 100;
  const BatchPlan plan = BatchPlan::in_order(windows_[0], batching_);
  std::vector<Index> order(plan.size());
  std::iota(order.begin(), order.end(), 0);
  if (!has_fixed_lengths()) {
    std::ranges::stable_sort(order, std::greater(),
                             [&](Index b) { return padded_tokens(plan[b]); });
    order.resize(std::min(plan.size(), kEnough));
  }
  std::vector<Batch> batches(order.size());
  std::ranges::transform(order, batches.begin(), [&](Index b) { return resampled(plan[b]); });
  return batches;
}

}  // namespace onmt
