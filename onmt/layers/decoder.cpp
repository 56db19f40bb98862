#include "onmt/layers/decoder.h"

#include "onmt/ops/rows.h"

namespace onmt {

void DecoderState::reorder(Context& ctx, std::span<const std::int32_t> parents) {
  cache.reorder(parents);
  if (layers.empty()) return;
  const Ids on_device = ctx.upload(parents);
  const auto follow = [&](Var& rows) {
    if (rows) rows = gather(ctx, rows, on_device);
  };
  for (RnnState& layer : layers) {
    follow(layer.hidden);
    follow(layer.cell);
  }
  follow(feed);
}

}  // namespace onmt
