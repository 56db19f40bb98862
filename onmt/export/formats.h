// The formats of `onmt-model export`. Each refuses a model that it cannot hold, and says why.
#pragma once

#include "onmt/export/exported_files.h"
#include "onmt/export/exported_model.h"
#include "onmt/text/direction.h"

namespace onmt {

// With `adds_end`, CTranslate2 appends the </s> that a model may need after its source. Otherwise
// that is the tokenizer's job, as it is for the models that CTranslate2 converts from transformers.
ExportedFiles ctranslate2_files(const ExportedModel& model, bool adds_end);
ExportedFiles transformers_files(const ExportedModel& model);
ExportedFiles peft_files(const ExportedModel& model);
void write_argos(const ExportedModel& model, LanguagePair languages, const ModelOutput& output);

}  // namespace onmt
