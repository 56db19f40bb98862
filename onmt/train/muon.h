#pragma once

#include "onmt/autograd/context.h"
#include "onmt/autograd/parameter_store.h"

namespace onmt {

// Whether Muon updates this parameter: a matrix inside the encoder or the decoder.
bool is_hidden_matrix(const Parameter& p);

// Does `update` to a hidden matrix. The step is Nesterov's momentum with its singular values
// brought near 1, and is scaled to the size of AdamW's, so that the two share a rate (Liu et al.,
// 2025). Resets `scratch`.
void muon_update(Context& scratch, const Update& update);

// The most scratch memory that muon_update() takes for a matrix of the store.
Context::Footprint muon_footprint(const ParameterStore& store);

}  // namespace onmt
