#pragma once

#include <map>
#include <string>

#include "onmt/data/dataset.h"
#include "onmt/models/translation_model.h"
#include "onmt/parallel/communicator.h"
#include "onmt/search/decoding_options.h"
#include "onmt/train/stop_request.h"

namespace onmt {

// Loads the best model's weights into `model`, translates the validation set, and returns "BLEU"
// and "chrF". All workers must call it. After a signal or at the time limit, it scores
// the pairs that it has translated so far, and the scores' names say how many those are.
std::map<std::string, double> final_scores(TranslationModel& model, const std::string& best,
                                           const Dataset& data, const DecodingOptions& decoding,
                                           Communicator& communicator, const StopRequest& stop);

}  // namespace onmt
