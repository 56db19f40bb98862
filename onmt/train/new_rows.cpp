#include "onmt/train/new_rows.h"

#include <algorithm>
#include <cmath>

#include "onmt/models/weight_sample.h"

namespace onmt {
namespace {

// Adam moves a weight by about the learning rate, which does nothing to embeddings as large as
// T5's. Such a matrix might as well be frozen, so that its new rows can take longer steps.
constexpr double kImmovableSize = 1;
// A new row's step is the learning rate times this, times the size of the known rows' weights.
constexpr double kStepInSizes = 8;

void note_known_tokens(Start& start) {
  for (const Side side : kSides) {
    const Codec known = Codec::load(start.model_file->archive(), kSideNames[side]);
    const Vocabulary& now = start.codecs[side].vocabulary();
    if (now.size() > known.vocabulary().size() && now.starts_with(known.vocabulary()))
      start.state.known_tokens[side] = known.vocabulary().size();
  }
}

}  // namespace

void choose_new_rows(Start& start) {
  TrainingTraits& traits = start.options.recipe.traits;
  const Architecture& a = start.options.architecture;
  if (!start.model_file || !a.translates() || traits.sample_vocab > 0) return;
  if (start.fine_tunes()) note_known_tokens(start);

  const std::unique_ptr<Backend> host = open_cpu(1);
  const auto model = declare_model(*host, a, start.codecs[kSource], start.codecs[kTarget], traits);
  const auto consider = [&](const Parameter* matrix, Side side, bool is_fixed) {
    const Index known = start.state.known_tokens[side];
    if (matrix == nullptr || is_fixed || known == 0 || known >= matrix->rows()) return;
    const double size = root_mean_square_of_rows(*start.model_file, matrix->name(), known);
    if (matrix->is_frozen() || size >= kImmovableSize)
      traits.new_rows[matrix->name()] = {
          known, std::exp2(std::round(std::log2(float(std::max(kStepInSizes * size, 1.0)))))};
  };
  using Fix = TrainingTraits::Fix;
  consider(model->source_embedding(), kSource, traits.fix_word_vecs_enc != Fix::none);
  consider(model->target_embedding(), kTarget, traits.fix_word_vecs_dec != Fix::none);
  consider(&model->generator().weight(), kTarget, /*is_fixed=*/false);
}

}  // namespace onmt
