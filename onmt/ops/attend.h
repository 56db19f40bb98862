#pragma once

#include "onmt/autograd/context.h"

namespace onmt {

// The encoder's outputs, one sentence after another. All beams of a sentence share its rows.
struct Memory {
  Var keys;
  Var values;
  Ids spans;  // [sentences, 2]: first row and length.
  Index longest = 0;
};

struct Attended {
  Var context;     // The context vectors: [rows, size]
  Floats weights;  // [rows, longest]
};

// A recurrent decoder's attention. Row r of the query attends to sentences[r]; in training, no two
// rows may share a sentence. Scores are dot products, or additive if there is a score vector.
// The result is written to `context`, if that is given.
Attended attend(Context& ctx, Var query, const Memory& memory, Ids sentences,
                const Parameter* score_vector, Var context = {});

}  // namespace onmt
