// How a recurrent decoder reads the source: the values of -attention.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "onmt/autograd/parameter_store.h"
#include "onmt/ops/attend.h"

namespace onmt {

class SourceAttention {
 public:
  enum class Score { general, dot, concat, biased_concat };

  struct Options {
    Index size;  // The width of the decoder's state, the encoder's outputs and the result.
    Score score;
  };

  virtual ~SourceAttention() = default;

  // The part of the scores that does not depend on the decoder, computed once. It is absent if
  // the encoder's outputs serve as the keys.
  virtual Var keys(Context& ctx, Var encoder_outputs) const = 0;

  // One step, in training or in search. Row r of h, [rows, size], reads sentences[r].
  virtual Attended operator()(Context& ctx, Var h, const Memory& memory, Ids sentences) const = 0;

  // For attention whose scores are m . (query h), and whose output is
  // tanh(summary * context + state * h). A GPU fuses this kind with the decoder's cells.
  struct LinearWeights {
    const Parameter* query;  // Null stands for the identity.
    const Parameter& summary;
    const Parameter& state;
  };
  virtual std::optional<LinearWeights> linear_weights() const { return std::nullopt; }
};

struct AttentionVariant {
  std::string_view name;
  std::unique_ptr<SourceAttention> (*declare)(ParameterStore&, const SourceAttention::Options&);
};

template <class Variant>
std::unique_ptr<SourceAttention> declare_as(ParameterStore& store,
                                            const SourceAttention::Options& options) {
  return std::make_unique<Variant>(store, options);
}

// Each variant is defined in its own file, and registered by adding its name here.
#define ONMT_ATTENTION_VARIANTS kGlobalAttention

extern const AttentionVariant ONMT_ATTENTION_VARIANTS;
inline constexpr std::reference_wrapper<const AttentionVariant> kAttentionVariants[] = {
    ONMT_ATTENTION_VARIANTS};

}  // namespace onmt
