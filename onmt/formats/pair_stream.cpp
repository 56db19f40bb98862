#include "onmt/formats/pair_stream.h"

#include <utility>

#include "onmt/base/caller_stop.h"

namespace onmt {
namespace {

constexpr std::size_t kBlockBytes = 1 << 20;

// Empty at the end.
PairBlock read_block(PairStream& stream) {
  PairBlock block;
  std::size_t bytes = 0;
  for (SentencePair pair; bytes < kBlockBytes && stream.next(pair); pair = {}) {
    bytes += sizeof pair + pair.text[kSource].size() + pair.text[kTarget].size() +
             pair.frames.size() * sizeof(float);
    block.push_back(std::move(pair));
  }
  return block;
}

}  // namespace

void for_each_block(PairStream& stream, ThreadPool& pool, FunctionRef<void(SentencePair&)> prepare,
                    FunctionRef<void(const PairBlock&)> consume) {
  PairBlock next = read_block(stream);
  while (!next.empty()) {
    throw_if_stopped();
    PairBlock block = std::exchange(next, {});
    pool.for_each(1 + std::ssize(block), [&](Index task) {
      if (task == 0)
        next = read_block(stream);
      else
        prepare(block[task - 1]);
    });
    consume(block);
  }
}

}  // namespace onmt
