#pragma once

#include "onmt/import/checkpoint_options.h"
#include "onmt/import/imported_model.h"

namespace onmt {

// OpenNMT-py's recurrent encoder, decoder and attention. The model must have its words.
void take_opennmt_py_rnn(StoredTensors& tensors, const CheckpointOptions& options,
                         ImportedModel& model);

}  // namespace onmt
