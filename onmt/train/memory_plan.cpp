#include "onmt/train/memory_plan.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "onmt/base/log.h"
#include "onmt/base/machine.h"
#include "onmt/tensor/counting_backend.h"
#include "onmt/tensor/optimizers/muon.h"
#include "onmt/train/muon.h"

namespace onmt {
namespace {

constexpr Index kFloat = sizeof(float);
// Code that has not run yet, the tape, and the pieces in which checkpoints are written.
constexpr Index kHostOverhead = 6 << 20;

Index in_mib(Index bytes) { return ceil_div(bytes, 1 << 20); }

Index parse_size(const std::string& text) {
  double number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string unit(stop);
  const bool is_gib = unit == "G" || unit == "GB" || unit == "GiB";
  if (error != std::errc() || !(number > 0 && number < 1e9) ||
      !(is_gib || unit.empty() || unit == "M" || unit == "MB" || unit == "MiB"))
    throw InputError("-max_memory needs a size such as 800M or 5.5G, not '{}'.", text);
  return Index(number * (is_gib ? 0x1p30 : 0x1p20));
}

// Keeps the batch parts that are largest by each measure that memory grows with.
class LargestParts {
 public:
  void consider(std::span<const TokenPair> part, bool is_padded) {
    Index source = 0, target = 0, longest_source = 0, longest_target = 0;
    for (const TokenPair& pair : part) {
      source += std::ssize(pair.source);
      target += std::ssize(pair.target) + 1;
      longest_source = std::max(longest_source, std::ssize(pair.source));
      longest_target = std::max(longest_target, std::ssize(pair.target) + 1);
    }
    if (is_padded) {
      source = bucket_of(std::ssize(part)) * bucket_of(longest_source);
      target = bucket_of(std::ssize(part)) * bucket_of(longest_target);
    }
    const Index padded = padded_tokens(part);
    const std::array sizes = {source + target, 3 * source + target, source + 3 * target, padded,
                              padded * padded / std::ssize(part)};
    for (std::size_t i = 0; i < sizes.size(); ++i)
      if (sizes[i] > max_sizes_[i]) {
        max_sizes_[i] = sizes[i];
        parts_[i].assign(part.begin(), part.end());
      }
  }

  const std::array<Batch, 5>& parts() const { return parts_; }

 private:
  std::array<Index, 5> max_sizes_{};
  std::array<Batch, 5> parts_;
};

// Measures memory by running batches on a back end that only counts bytes. If lengths vary between
// epochs, the plan is for a sample, and training splits any larger batch.
class Planner {
 public:
  Planner(const Backend& real, const Start& start, const Corpora& data, Index workers)
      : options_(start.options),
        counter_(real),
        model_(declare_model(counter_, options_.architecture, start.codecs[kSource],
                             start.codecs[kTarget], options_.recipe.traits)) {
    const Recipe& recipe = options_.recipe;
    const BatchCursor cursor(data, recipe.loader, recipe.seed, 1, {});
    train_ = cursor.largest_batches();
    has_fixed_lengths_ = cursor.has_fixed_lengths();
    for (const Batch& batch : train_)
      largest_batch_ = std::max(largest_batch_, padded_tokens(batch));
    const BatchPlan valid = BatchPlan::in_order(data.first().valid(), recipe.loader.batching);
    for (Index b = 0; b < valid.size(); ++b) valid_.emplace_back(valid[b].begin(), valid[b].end());

    model_->parameters().allocate();
    values_ = counter_.held_bytes();
    base_.limits.table_rows =
        std::max(largest_batch_ * recipe.accum_count * workers, recipe.traits.sample_vocab);
    model_->parameters().allocate_gradients(base_.limits.table_rows);
    gradients_ = counter_.held_bytes() - values_;
    const Index frozen = values_ - model_->parameters().zeros_like_trained_values().bytes();
    base_.optimizer =
        gradients_ + recipe.extra_copies() * values_ - recipe.optimizer.moments() * frozen;
    if (recipe.optimizer.optim == optimizers::kMuon)
      base_.optimizer += muon_footprint(model_->parameters()).total();
  }

  Index largest_batch() const { return largest_batch_; }
  Index values() const { return values_; }

  MemoryPlan with_parts_of(Index tokens) {
    MemoryPlan plan = base_;
    plan.limits.part_tokens = tokens > 0 || has_fixed_lengths_ ? tokens : largest_batch_;
    measure(train_, Context::Mode::training, plan);
    measure(valid_, Context::Mode::inference, plan);
    if (tokens == 0) plan.batches_split = 0;  // No batch is split for lack of memory.
    plan.batch = plan.limits.footprint.total() + counter_.peak_scratch_bytes() + search_bytes();
    plan.weights = counter_.held_bytes() - gradients_;
    return plan;
  }

 private:
  void measure(const std::vector<Batch>& batches, Context::Mode mode, MemoryPlan& plan) {
    LargestParts largest;
    for (const Batch& batch : batches) {
      const auto parts = split(batch, plan.limits.part_tokens);
      plan.batches_split += parts.size() > 1 ? 1 : 0;
      for (const auto& part : parts) largest.consider(part, counter_.mode().wants_padding());
    }
    for (const Batch& part : largest.parts()) {
      Context ctx(counter_, mode);
      if (ctx.is_training()) model_->select_embedding_rows(part);
      model_->loss(ctx, model_->prepare(ctx, part));
      ctx.backward();
      plan.limits.footprint.grow_to(ctx.footprint());
    }
  }

  // An estimate: two steps' logits and states, and the encoding of a batch of 50-word sentences.
  Index search_bytes() const {
    if (!options_.recipe.validation.translates()) return 0;
    const Architecture& a = options_.architecture;
    const Index per_beam = model_->target_codec().vocabulary().size() +
                           (a.has_rnn_decoder() ? 12 : 100) * a.rnn_size * a.decoder_layers();
    const Index per_sentence = 50 * 10 * a.rnn_size * a.encoder_layers();
    return Validator::kTranslationBatch *
           (2 * options_.decoding.beam_size * per_beam + per_sentence) * kFloat;
  }

  const TrainOptions& options_;
  CountingBackend counter_;
  std::unique_ptr<Model> model_;
  std::vector<Batch> train_;
  std::vector<Batch> valid_;
  bool has_fixed_lengths_;
  MemoryPlan base_;
  Index largest_batch_ = 0;
  Index values_ = 0;
  Index gradients_ = 0;
};

[[noreturn]] void refuse(const MemoryPlan& least, const TrainOptions& options, Index values) {
  const Index without_copies = least.total() - options.recipe.extra_copies() * values;
  const TrainingTraits& traits = options.recipe.traits;
  if (least.batch > least.total() / 2 && !traits.recompute && traits.bptt == 0)
    throw InputError(
        "Even one pair at a time, training needs {} MiB, and {} MiB are allowed. The longest "
        "sequence takes {} MiB: add -recompute or -bptt, or prepare the data with a lower "
        "-seq_length.",
        in_mib(least.total()), least.allowed >> 20, in_mib(least.batch));
  throw InputError(
      "Even one pair at a time, training needs {} MiB, and {} MiB are allowed. {}",
      in_mib(least.total()), least.allowed >> 20,
      without_copies <= least.allowed
          ? fmt::format("With -optim sgd and no -average_decay it would fit, in {} MiB.",
                        in_mib(without_copies))
          : fmt::format("Allow that much, or shrink the model: with its vocabularies, -rnn_size "
                        "and -word_vec_size, its weights take {} MiB.",
                        in_mib(values)));
}

}  // namespace

void MemoryPlan::log(std::string_view device) const {
  log::info(
      "Memory plan: weights {} + optimiser {} + worst batch {}{} = {} MiB, of {} MiB allowed on {}",
      in_mib(weights), in_mib(optimizer), in_mib(batch),
      program > 0 ? fmt::format(" + program and data {}", in_mib(program)) : "", in_mib(total()),
      allowed >> 20, device);
  if (batches_split > 0)
    log::info(
        "To fit, {} batches are run in parts of at most {} tokens. That changes only rounding",
        batches_split, limits.part_tokens);
}

MemoryPlan plan_memory(const Backend& backend, const Start& start, const Corpora& data,
                       const ProcessGroup::Place& place) {
  const TrainOptions& options = start.options;
  Planner planner(backend, start, data, place.size);
  const bool is_host = backend.traits().shares_host_memory;
  const Index program = is_host ? resident_memory() + kHostOverhead : 0;
  // A GPU keeps a tenth for graphs and for the libraries. Ranks share their host's memory.
  Index allowed =
      is_host ? program + backend.free_bytes() / place.local_size : backend.free_bytes() / 10 * 9;
  if (!options.max_memory.empty()) allowed = std::min(allowed, parse_size(options.max_memory));

  for (Index tokens = 0;;
       tokens = std::max<Index>((tokens > 0 ? tokens : planner.largest_batch()) * 2 / 3, 1)) {
    MemoryPlan plan = planner.with_parts_of(tokens);
    plan.program = program;
    plan.allowed = allowed;
    if (plan.total() <= allowed) return plan;
    if (tokens == 1) refuse(plan, options, planner.values());
  }
}

Index min_device_bytes(const Start& start) {
  const TrainOptions& options = start.options;
  const std::unique_ptr<Backend> host = open_cpu(1);
  const auto unallocated =
      declare_model(*host, options.architecture, start.codecs[kSource], start.codecs[kTarget]);
  return (1 + options.recipe.extra_copies()) * unallocated->parameters().weight_count() * kFloat;
}

}  // namespace onmt
