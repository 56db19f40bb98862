#include "onmt/train/gradient_exchange.h"

namespace onmt {

void GradientExchange::release(const Parameter& first) {
  require(&first == model_.gradient_bucket_starts().at(released_), "{} is released out of turn",
          first.name());
  ++released_;
  communicator_.start_sum(model_.parameters().dense_gradients(&first, end_));
  end_ = &first;
}

// Every worker knows all batches of the update, so all use the same table rows and send no ids.
void GradientExchange::finish(Floats totals) {
  const ParameterStore& store = model_.parameters();
  while (released_ < model_.gradient_bucket_starts().size())
    release(*model_.gradient_bucket_starts()[released_]);
  communicator_.start_sum(store.dense_gradients(nullptr, end_));
  for (const Parameter& p : store.parameters())
    if (p.kind() == Parameter::Kind::table) communicator_.start_sum(p.grad());
  communicator_.start_sum(totals);
  communicator_.finish_sums();
  released_ = 0;
  end_ = nullptr;
}

}  // namespace onmt
