#include <gmock/gmock.h>

#include "onmt/checks/gradient_check.h"
#include "onmt/checks/tiny_model.h"
#include "tests/support/devices.h"

namespace onmt::testing {
namespace {

Codec with_two_features(bool lag) {
  Tokenizer::Parts parts;
  parts.given_features = 2;
  return Codec(checks::numbered_words(8).vocabulary(), Tokenizer(parts),
               {{Vocabulary({"A", "B"}), Vocabulary({"x", "y", "z"})}, lag});
}

class Features : public DeviceTest {};
ONMT_ON_EVERY_DEVICE(Features);

TEST_P(Features, HaveTheGradientsOfFiniteDifferences) {
  for (const bool is_usual : {true, false}) {
    const Codec codec = with_two_features(is_usual);
    const EncodedText a = codec.encode("w4￨A￨z w7￨B￨x w5￨A￨y");
    const EncodedText b = codec.encode("w6￨B￨y");
    const std::vector<TokenPair> pairs = {{.source = a.ids,
                                           .target = b.ids,
                                           .source_features = a.features,
                                           .target_features = b.features},
                                          {.source = b.ids,
                                           .target = a.ids,
                                           .source_features = b.features,
                                           .target_features = a.features}};
    TranslationModel model(
        backend(),
        {.layers = 1,
         .rnn_size = 4,
         .word_vec_size = 3,
         .feat_merge = is_usual ? Embedding::Merge::concat : Embedding::Merge::sum,
         .feat_vec_size = 2},
        codec, codec, {.dropout = 0});
    model.parameters().initialize(0.6, 1);
    model.parameters().allocate_gradients(8);
    model.select_embedding_rows(pairs);
    const auto loss = [&](Context& ctx) { return model.loss(ctx, model.prepare(ctx, pairs)); };
    EXPECT_EQ(checks::check_gradients(model.parameters(), loss, GetParam() == "cpu" ? 10 : 1),
              std::nullopt);
  }
}

}  // namespace
}  // namespace onmt::testing
