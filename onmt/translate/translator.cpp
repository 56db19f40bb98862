#include "onmt/translate/translator.h"

#include <algorithm>
#include <map>

#include "onmt/data/as_pair.h"
#include "onmt/translate/request_codec.h"

namespace onmt {
namespace {

class ListFeed final : public RequestFeed {
 public:
  explicit ListFeed(std::span<const EncodedText> sources) : answers(sources.size()) {
    for (const EncodedText& source : sources)
      requests_.push_back({.source = source, .random = Random(0, requests_.size())});
  }

  const Request* next() override {
    return taken_ < requests_.size() ? &requests_[taken_++] : nullptr;
  }
  void answer(const Request& request, std::vector<Translation> n_best) override {
    answers[&request - requests_.data()] = std::move(n_best);
  }

  std::vector<std::vector<Translation>> answers;

 private:
  std::vector<Request> requests_;
  std::size_t taken_ = 0;
};

// Indices of the sources that are not empty, in batches, longest first so that memory peaks early.
std::vector<std::vector<Index>> batches_of(std::span<const EncodedText> sources, Index batch_size) {
  // Very long lines get smaller batches, which bounds the memory.
  constexpr Index kTokensPerSlot = 200;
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

void Translator::run(RequestFeed& feed, Index batch_size) {
  std::map<Index, RequestCodec> spellers;  // By ticket.
  Index tickets = 0;
  const auto n_best_of = [&](const Request& request) {
    return request.n_best > 0 ? request.n_best : options_.n_best;
  };
  const auto take_group = [&] {
    std::vector<BeamSearch::Query> group;
    for (Index tokens = 0; search_.wants_more(std::ssize(group), tokens);) {
      const Request* request = feed.next();
      if (request == nullptr) break;
      if (request->source.ids.empty()) {
        feed.answer(*request, std::vector<Translation>(n_best_of(*request)));
        continue;
      }
      const auto entry = spellers.try_emplace(tickets, *request, ensemble_.first(), options_).first;
      group.push_back(entry->second.query(tickets++));
      tokens += std::ssize(request->source.ids);
    }
    return group;
  };

  for (search_.restart(batch_size);;) {
    std::erase_if(spellers, [&](const auto& entry) {
      if (!feed.is_cancelled(entry.second.request())) return false;
      search_.cancel(entry.first);
      feed.answer(entry.second.request(), {});
      return true;
    });
    for (std::vector<BeamSearch::Query> group; !(group = take_group()).empty();)
      search_.add(std::move(group));
    if (search_.is_idle()) return;

    for (const auto& [ticket, found] : search_.step()) {
      const RequestCodec codec = std::move(spellers.extract(ticket).mapped());
      std::vector<Translation> n_best;
      n_best.reserve(options_.n_best);
      for (const Hypothesis& hypothesis : found) n_best.push_back(codec.decode(hypothesis));
      // A tiny vocabulary or length limit may not allow n_best hypotheses. The last one repeats.
      n_best.resize(n_best_of(codec.request()), Translation(n_best.back()));
      feed.answer(codec.request(), std::move(n_best));
    }
  }
}

std::vector<std::vector<Translation>> Translator::translate(std::span<const EncodedText> sources,
                                                            Index batch_size) {
  ListFeed feed(sources);
  run(feed, batch_size);
  return std::move(feed.answers);
}

std::vector<std::optional<PairScore>> Translator::score(std::span<const EncodedText> sources,
                                                        std::span<const EncodedText> targets,
                                                        Index batch_size) {
  std::vector<std::optional<PairScore>> scores(sources.size());
  for (const std::vector<Index>& batch : batches_of(sources, batch_size)) {
    std::vector<TokenPair> pairs(batch.size());
    std::ranges::transform(batch, pairs.begin(),
                           [&](Index i) { return as_pair(sources[i], targets[i]); });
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
