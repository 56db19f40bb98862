// What each program makes of the flags of OpenNMT and OpenNMT-py. docs/opennmt.md lists it.
#pragma once

#include "apps/respeller.h"

namespace onmt {

void respell_general(Respeller& r);
void respell_preprocess(Respeller& r);
void respell_train(Respeller& r);
void respell_translate(Respeller& r);
void respell_score(Respeller& r);
void respell_tokenize(Respeller& r);
void respell_model(Respeller& r);

// One OpenNMT-py config with a data: block serves both programs. Each takes its part.
void take_preprocess_part(Respeller& r);
void take_train_part(Respeller& r);

}  // namespace onmt
