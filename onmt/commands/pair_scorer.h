// Finds the pairs of a corpus that are not translations of each other.
#pragma once

#include "onmt/preprocess/pair_spool.h"
#include "onmt/translate/pipeline.h"

namespace onmt {

// For each pair, in nats a token: how much likelier the model finds the target after its own source
// than after the sources of other pairs. That is near 0 for unrelated sides, however rare their
// words are. A pair that is too long to score gets infinity.
std::vector<float> source_gains(Pipeline& pipeline, const Direction& direction, PairStream& pairs,
                                const PipelineOptions& options);

// The gain of a typical good pair. It holds while at least a quarter of the pairs are good.
float typical_gain(std::vector<float> gains);

}  // namespace onmt
