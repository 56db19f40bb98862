// Translates the flags of OpenNMT and OpenNMT-py for each program, as docs/opennmt.md lists.
#pragma once

#include "apps/flag_translator.h"

namespace onmt {

void translate_general_flags(FlagTranslator& flags);
void translate_preprocess_flags(FlagTranslator& flags);
void translate_train_flags(FlagTranslator& flags);
void translate_translate_flags(FlagTranslator& flags);
void translate_score_flags(FlagTranslator& flags);
void translate_tokenize_flags(FlagTranslator& flags);
void translate_model_flags(FlagTranslator& flags);

// One OpenNMT-py config with a data: block serves both programs. Each keeps its own settings.
void take_preprocess_part(FlagTranslator& flags);
void take_train_part(FlagTranslator& flags);

}  // namespace onmt
