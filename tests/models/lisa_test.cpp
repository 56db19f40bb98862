#include "onmt/models/lisa.h"

#include <gmock/gmock.h>

#include "onmt/checks/gradient_check.h"
#include "onmt/checks/tiny_model.h"
#include "onmt/data/as_pair.h"
#include "onmt/text/analysis.h"
#include "onmt/text/fields.h"
#include "tests/support/devices.h"

namespace onmt::testing {
namespace {

class LisaTest : public DeviceTest {};
ONMT_ON_EVERY_DEVICE(LisaTest);

TEST_P(LisaTest, GradientsAgreeWithFiniteDifferences) {
  const std::string with_roles = Analysis{{"N", "V", "N", "V"},
                                          {1, 1, 3, 1},
                                          {"subj", "root", "subj", "comp"},
                                          {{1, 3}},
                                          {"B-A0 B-V B-A1 I-A1", "O O B-A0 B-V"}}
                                     .to_line();
  const std::string without = Analysis{{"N"}, {0}, {"root"}, std::vector<Index>()}.to_line();
  const Codec words = checks::numbered_words(8);
  const Codec labels(
      Vocabulary(std::vector<std::string>()).followed_by(split_at<std::string>(with_roles, ' ')));
  const std::string options =
      "{encoder_type: transformer, layers: 2, tag_layer: 1, parse_layer: 1, scorer_size: 3, "
      "embedding_scale: 1, "
      "activation: silu, position_encoding: rotary, dropout: 0.1, tree_noise: 0.3}";
  Lisa model(backend(), checks::tiny_architecture(options, Lisa::kType), words, labels,
             checks::tiny_traits(options));
  model.parameters().initialize(0.5, 7);
  model.parameters().allocate_gradients(8);

  const std::array texts = {words.encode("w4 w5 w6 w7"), labels.encode(with_roles),
                            words.encode("w5"), labels.encode(without)};
  const std::array pairs = {as_pair(texts[2], texts[3]), as_pair(texts[0], texts[1])};
  for (const std::size_t count : {2, 1}) {  // The first sentence alone has no predicate.
    const auto batch = std::span(pairs).first(count);
    model.select_embedding_rows(batch);
    const auto loss = [&](Context& ctx) { return model.loss(ctx, model.prepare(ctx, batch)); };
    EXPECT_EQ(checks::check_gradients(model.parameters(), loss, GetParam() == "cpu" ? 8 : 1),
              std::nullopt);
    if (GetParam() != "cpu") break;
  }
}

}  // namespace
}  // namespace onmt::testing
