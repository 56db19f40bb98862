#include "onmt/search/tagging.h"

#include <fmt/format.h>

#include "onmt/data/as_pair.h"
#include "onmt/data/batching.h"
#include "onmt/formats/column_layout.h"
#include "onmt/search/viterbi.h"

namespace onmt {
namespace {

constexpr Index kMaxTokensAtOnce = 1 << 15;  // Long sequences get smaller batches.

}  // namespace

bool is_role_labeler(const Model& tagger) {
  const auto layout = ColumnLayout::stored_as(tagger.source_codec().input_form().columns);
  return layout && layout->has_semantic_roles();
}

std::vector<std::string> tag(Context& ctx, const Tagger& tagger, std::span<const TokenPair> sources,
                             Index batch_size) {
  const Vocabulary& tags = tagger.target_codec().vocabulary();
  const Parameter* transitions = tagger.transitions();
  const Viterbi best_path(
      tags,
      transitions != nullptr ? download(ctx.backend(), transitions->value()) : std::vector<float>(),
      tagger.architecture().valid_spans || is_role_labeler(tagger));

  std::vector<TokenPair> numbered;
  for (Index i = 0; i < std::ssize(sources); ++i)
    if (!sources[i].source.empty()) numbered.emplace_back(sources[i]).line = i;
  const auto batches = BatchPlan::in_order(std::move(numbered), {batch_size, kMaxTokensAtOnce});

  std::vector<std::string> lines(sources.size());
  for (Index b = batches.size() - 1; b >= 0; --b) {
    ctx.reset(Context::Mode::inference);
    const SourceInput input = tagger.source().prepare(ctx, batches[b]);
    const HostCopy scores(ctx.backend(), tagger.scores(ctx, input).value);
    for (Index s = 0; s < std::ssize(batches[b]); ++s) {
      const TokenPair& pair = batches[b][s];
      std::vector<const float*> rows(pair.source.size());
      for (Index t = 0; t < std::ssize(rows); ++t)
        rows[t] = scores.row(input.sequences().row(s, t));
      std::string& line = lines[pair.line];
      for (const TokenId id : best_path(rows))
        line.append(line.empty() ? "" : " ").append(tags.token(id));
    }
  }
  return lines;
}

std::vector<std::string> tag_texts(Context& ctx, const Tagger& tagger,
                                   std::span<const EncodedText> sources, Index batch_size) {
  std::vector<std::string> surface_forms(sources.size());  // For a character encoder.
  std::vector<TokenPair> pairs(sources.size());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (tagger.architecture().char_size > 0)
      surface_forms[i] = fmt::to_string(fmt::join(sources[i].tokens, " "));
    pairs[i] = as_pair(sources[i], {});
    pairs[i].surface_form = surface_forms[i];
  }
  return tag(ctx, tagger, pairs, batch_size);
}

}  // namespace onmt
