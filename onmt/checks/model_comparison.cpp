// Runs one small model on two back ends, and compares all that it computes.
#include <cmath>
#include <map>

#include "onmt/checks/fast_paths.h"
#include "onmt/checks/gradient_check.h"
#include "onmt/checks/tiny_model.h"

namespace onmt::checks {
namespace {

using NamedResults = std::map<std::string, std::vector<float>>;

// Long enough for a product to be split, and no multiple of a vector's width.
constexpr Index kComparedWords = 301;

void search_a_little(const TinyModel& model, std::span<const TokenPair> pairs,
                     NamedResults& results) {
  Context ctx(model.backend(), Context::Mode::inference);
  DecoderState state = model.encode(ctx, model.source().prepare(ctx, pairs));
  const std::vector<std::int32_t> rows = {0, 1};
  for (TokenId word = 5; word < 8; ++word) {
    const Decoded decoded = model.target().step(ctx, std::vector{word, kBegin}, rows, {}, state,
                                                {.wants_attention = true});
    const Floats logits = ctx.scratch(2, kComparedWords);
    model.backend().move_rows(
        {.from = model.generator().search_logits(ctx, decoded.output), .to = logits});
    results["the logits of search"] = download(model.backend(), logits);
    results["the attention of search"] = download(
        model.backend(), decoded.attention.slice(0, 1).columns(0, std::ssize(pairs[0].source)));
  }
}

NamedResults results_on(Backend& backend, const std::string& options) {
  TinyModel model(backend, "{" + options + "}", kComparedWords);
  ParameterStore& store = model.parameters();
  for (const Parameter& p : store.parameters()) store.draw(p, std::sqrt(1.5 / double(p.cols())), 1);
  store.values_changed();

  // The first pair takes more than one tile of attention.
  std::vector<TokenId> words(40);
  Random random(1);
  for (TokenId& word : words) word = TokenId(kEnd + 1 + random.below(kComparedWords - kEnd - 1));
  const std::span<const TokenId> all = words;
  const std::vector<TokenPair> pairs = {
      {.source = all.first(37), .target = all.last(34), .noise_seed = 1},
      {.source = all.last(3), .target = all.first(5), .noise_seed = 2}};
  model.select_embedding_rows(pairs);

  NamedResults results;
  results["the loss"] = {float(loss_and_gradients(
      store, [&](Context& ctx) { return model.loss(ctx, model.prepare(ctx, pairs)); }))};
  for (const Parameter& p : store.parameters())
    results["the gradient of " + p.name()] = dense_gradient(backend, p);
  Context ctx(backend, Context::Mode::inference);
  for (const PairScore& score : score_pairs(ctx, model, pairs))
    results["the scores"].push_back(float(score.log_prob));
  search_a_little(model, pairs, results);
  return results;
}

}  // namespace

std::optional<std::string> compare_models(const std::string& options, Backend& tested,
                                          Backend& reference, double tolerance) {
  NamedResults actual = results_on(tested, options);
  for (const auto& [name, expected] : results_on(reference, options)) {
    double squared_error = 0, squared_norm = 1e-8;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      squared_error += std::pow(actual[name].at(i) - expected[i], 2);
      squared_norm += std::pow(expected[i], 2);
    }
    if (const double error = std::sqrt(squared_error / squared_norm); !(error <= tolerance))
      return fmt::format("{} is off by {:.2g} of its size.", name, error);
  }
  return std::nullopt;
}

}  // namespace onmt::checks
