#include "onmt/train/nan_guard.h"

#include <cmath>

#include "onmt/base/log.h"
#include "onmt/train/fault_search.h"

namespace onmt {
namespace {

constexpr Index kMaxSkipsInARow = 10;
constexpr Index kMaxScaledSkipsInARow = 30;  // Lets the loss scale fall from highest to lowest.
constexpr Index kMaxExcessiveInARow = 50;    // SGD at rate 1 starts with high losses.
constexpr double kMaxFirstPerplexity = 1e15;

}  // namespace

// Twice the loss of a uniform distribution over the vocabulary.
double NanGuard::excessive_loss() const {
  return 2 * std::log(double(model_.target_codec().vocabulary().size()));
}

void NanGuard::inspect(const UpdateResult& result, Index update, const GlobalBatch& batches) {
  const double loss = result.negative_log_likelihood / double(result.target_tokens);
  if (result.was_applied) {
    skipped_in_a_row_ = 0;
    excessive_in_a_row_ = loss > excessive_loss() ? excessive_in_a_row_ + 1 : 0;
    if (excessive_in_a_row_ < kMaxExcessiveInARow) return;
    throw Diverged(
        "Training has diverged: for {} updates, the loss has been far worse than guessing.",
        kMaxExcessiveInARow);
  }

  ++skipped_;
  const bool is_scaled = model_.backend().mode().precision == Precision::fp16;
  if (is_scaled && std::isfinite(loss))
    log::info("Update {} overflowed fp16 and was skipped; the loss scale is halved", update);
  else if (explains_)
    log::warning(
        "Update {0} was not finite and was skipped. Run again, {1}. Adding -replay_update {0} to "
        "this command tries it on the CPU.",
        update,
        find_fault(model_, train_step_.context(), batches, train_step_.limits().part_tokens)
            .value_or(kNoFault));
  ++skipped_in_a_row_;
  if (skipped_in_a_row_ == (is_scaled ? kMaxScaledSkipsInARow : kMaxSkipsInARow))
    throw Diverged(
        "Training has diverged: {} gradients in a row were not finite{}.", skipped_in_a_row_,
        is_scaled ? ", even at the lowest loss scale; -precision bf16 has more range" : "");
}

void NanGuard::inspect_validation(double perplexity, bool is_first) const {
  if (!(perplexity < (is_first ? kMaxFirstPerplexity : std::exp(excessive_loss()))))
    throw Diverged("Training has diverged: the validation perplexity is {:.3g}.", perplexity);
}

}  // namespace onmt
