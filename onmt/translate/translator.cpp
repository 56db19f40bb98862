#include "onmt/translate/translator.h"

#include <algorithm>
#include <map>

#include <deque>
#include "onmt/data/as_pair.h"
#include "onmt/translate/segment_search.h"

namespace onmt {
namespace {

class ListFeed final : public SegmentFeed {
 public:
  ListFeed(std::span<const EncodedText> sources, const std::shared_ptr<const Direction>& direction)
      : answers(sources.size()) {
    for (const EncodedText& source : sources)
      segments_.push_back(
          {.source = source, .direction = direction, .random = Random(0, segments_.size())});
  }

  Segment* next() override { return taken_ < segments_.size() ? &segments_[taken_++] : nullptr; }
  void answer(Segment& segment, std::vector<Translation> n_best) override {
    answers[&segment - segments_.data()] = std::move(n_best);
  }

  std::vector<std::vector<Translation>> answers;

 private:
  std::vector<Segment> segments_;
  std::size_t taken_ = 0;
};

// Indices of the sources that are not empty, in batches, longest first so that memory peaks early.
std::vector<std::vector<Index>> batches_of(std::span<const EncodedText> sources, Index batch_size) {
  const auto length_of = [&](Index i) { return std::ssize(sources[i].ids); };
  std::vector<Index> order;
  for (Index i = 0; i < std::ssize(sources); ++i)
    if (length_of(i) > 0) order.push_back(i);
  std::ranges::stable_sort(order, std::greater(), length_of);

  std::vector<std::vector<Index>> batches;
  const auto is_full = [&](const std::vector<Index>& batch) {
    return std::ssize(batch) * std::max(length_of(batch[0]), kTokensPerSlot) >=
           batch_size * kTokensPerSlot;
  };
  for (const Index i : order) {
    if (batches.empty() || is_full(batches.back())) batches.emplace_back();
    batches.back().push_back(i);
  }
  return batches;
}

}  // namespace

Translator::Translator(Backend& backend, const Ensemble& ensemble, const DecodingOptions& options)
    : ensemble_(ensemble),
      options_(options),
      search_(backend, ensemble, options),
      scoring_(backend, Context::Mode::inference) {}

void Translator::run(SegmentFeed& feed, Index batch_size) {
  std::map<Index, SegmentSearch> searches;  // By query id.
  std::deque<Index> retries;                // Those that wait to be searched again.
  Index next_id = 0;
  const auto take_group = [&] {
    std::vector<SearchQuery> group;
    for (Index tokens = 0; search_.wants_more(std::ssize(group), tokens);) {
      Index id = next_id;
      if (!retries.empty()) {
        id = retries.front();
        retries.pop_front();
      } else if (Segment* segment = feed.next(); segment == nullptr) {
        break;
      } else if (segment->source.ids.empty()) {
        feed.answer(*segment, std::vector<Translation>(segment->n_best > 0 ? segment->n_best
                                                                           : options_.n_best));
        continue;
      } else {
        searches.try_emplace(next_id++, *segment, ensemble_.first(), options_);
      }
      group.push_back(searches.at(id).query(id));
      tokens += std::ssize(searches.at(id).segment().source.ids);
    }
    return group;
  };

  for (search_.restart(batch_size);;) {
    std::erase_if(searches, [&](const auto& entry) {
      if (!feed.is_cancelled(entry.second.segment())) return false;
      if (std::erase(retries, entry.first) == 0) search_.cancel(entry.first);
      feed.answer(entry.second.segment(), {});
      return true;
    });
    for (std::vector<SearchQuery> group; !(group = take_group()).empty();)
      search_.add(std::move(group));
    if (search_.is_idle()) return;

    for (auto& [id, found] : search_.step()) {
      std::optional<std::vector<Translation>> n_best = searches.at(id).take(std::move(found));
      if (n_best)
        feed.answer(searches.extract(id).mapped().segment(), std::move(*n_best));
      else
        retries.push_back(id);
    }
  }
}

std::vector<std::vector<Translation>> Translator::translate(std::span<const EncodedText> sources,
                                                            Index batch_size) {
  const Model& model = ensemble_.first();
  ListFeed feed(sources, std::make_shared<Direction>(
                             Directions(model.source_codec(), model.target_codec()).choose()));
  run(feed, batch_size);
  return std::move(feed.answers);
}

std::vector<std::optional<PairScore>> Translator::score(std::span<const EncodedText> sources,
                                                        std::span<const EncodedText> targets,
                                                        const Prompt& prompt, Index batch_size) {
  std::vector<std::optional<PairScore>> scores(sources.size());
  for (const std::vector<Index>& batch : batches_of(sources, batch_size)) {
    std::vector<TokenPair> pairs(batch.size());
    std::vector<BySide<std::vector<TokenId>>> ids(batch.size());
    for (std::size_t b = 0; b < batch.size(); ++b) {
      pairs[b] = as_pair(sources[batch[b]], targets[batch[b]]);
      prompt.wrap_source(pairs[b].source, ids[b][kSource]);
      prompt.wrap_target(pairs[b].target, ids[b][kTarget]);
      pairs[b].source = ids[b][kSource];
      pairs[b].target = ids[b][kTarget];
    }
    for (const TranslationModel* model : ensemble_.models) {
      const std::vector<PairScore> found = score_pairs(scoring_, *model, pairs);
      for (Index b = 0; b < std::ssize(batch); ++b) {
        PairScore mean = scores[batch[b]].value_or(PairScore{.tokens = found[b].tokens});
        mean.log_prob += found[b].log_prob / double(ensemble_.models.size());
        scores[batch[b]] = mean;
      }
    }
  }
  return scores;
}

}  // namespace onmt
