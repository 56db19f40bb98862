#pragma once

#include "onmt/autograd/context.h"

namespace onmt {

// Whether Muon updates this parameter: a matrix inside the encoder or the decoder.
bool is_hidden_matrix(const Parameter& p);

// Does `update` to a hidden matrix. The step is Nesterov's momentum with its singular values
// brought near 1, and is scaled to the size of AdamW's, so that the two share a rate (Liu et al.,
// 2025). Resets `scratch`.
void muon_update(Context& scratch, const Update& update);

}  // namespace onmt
