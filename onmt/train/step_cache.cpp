#include "onmt/train/step_cache.h"

namespace onmt {

void StepCache::run(const PairBatch& batch, FunctionRef<void()> step) {
  constexpr Index kMaxRecordings = 512;  // Each holds some of the device's memory.
  if (!backend_.mode().uses_graphs) return step();

  Index room = 0;  // Reallocating an embedding gradient invalidates earlier recordings.
  for (const Parameter& p : store_.parameters()) room += p.room_for_rows();
  const auto [entry, is_new] = recordings_.try_emplace({batch.shape(), room});
  std::unique_ptr<Recording>& recording = entry->second;
  // A shape's first step is not recorded, since it allocates memory and a recording must not.
  if (!is_new && !recording && recorded_ < kMaxRecordings) {
    recording = backend_.record(step);
    ++recorded_;
  }
  if (recording)
    recording->replay();
  else
    step();
}

}  // namespace onmt
