// What each program makes of the flags of OpenNMT and OpenNMT-py. docs/opennmt.md lists it.
#pragma once

#include "apps/flag_translator.h"

namespace onmt {

void translate_general_flags(FlagTranslator& r);
void translate_preprocess_flags(FlagTranslator& r);
void translate_train_flags(FlagTranslator& r);
void translate_translate_flags(FlagTranslator& r);
void translate_score_flags(FlagTranslator& r);
void translate_tokenize_flags(FlagTranslator& r);
void translate_model_flags(FlagTranslator& r);

// One OpenNMT-py config with a data: block serves both programs. Each takes its part.
void take_preprocess_part(FlagTranslator& r);
void take_train_part(FlagTranslator& r);

}  // namespace onmt
