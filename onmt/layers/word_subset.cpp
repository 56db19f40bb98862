#include "onmt/layers/word_subset.h"

namespace onmt {

void WordSubset::select(Context& ctx, const Generator& generator,
                        std::span<const std::int32_t> words) {
  Backend& backend = ctx.backend();
  const Parameter& all = generator.weight();
  const Index count = std::ssize(words);
  weight_ = {.source = {nullptr, count, all.cols()}, .is_int8 = all.is_int8()};
  bias_ = {};  // If memory runs out below, the subset stays empty.
  if (count == 0) return;

  const auto aligned = [](Index bytes) { return round_up(bytes, Backend::kAlignment); };
  const Index bias_bytes = aligned(count * Index(sizeof(float)));
  const Index packed_bytes = aligned(all.is_int8() ? Int8Weight{nullptr, count, all.cols()}.bytes()
                                                   : backend.packed_bytes(weight_));
  const Index source_bytes = all.is_int8() ? 0 : weight_.source.size() * Index(sizeof(float));
  if (const Index bytes = bias_bytes + packed_bytes + source_bytes; bytes > memory_.bytes())
    memory_ = Buffer(backend, bytes + bytes / 4);
  weight_.packed = memory_.data() + bias_bytes;

  const Ids ids = ctx.upload(words);
  bias_ = {memory_.data<float>(), 1, count};
  backend.move_rows(
      {.from = generator.bias().value().as_column(), .from_rows = ids, .to = bias_.as_column()});
  if (all.is_int8())
    return gather_rows(all.int8(), words,
                       {static_cast<std::int8_t*>(weight_.packed), count, all.cols()});
  weight_.source.data = bias_.data + (bias_bytes + packed_bytes) / sizeof(float);
  backend.move_rows({.from = all.value(), .from_rows = ids, .to = weight_.source});
  backend.pack(weight_);
}

}  // namespace onmt
