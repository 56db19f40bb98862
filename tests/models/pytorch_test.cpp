// tests/reference/make_fixtures.py computed these with an independent model in PyTorch.
#include <gmock/gmock.h>

#include <filesystem>

#include "onmt/checks/gradient_check.h"
#include "onmt/checks/kernel_checks.h"
#include "onmt/checks/tiny_model.h"
#include "onmt/models/parameter_io.h"
#include "tests/support/devices.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

std::vector<TokenPair> pairs_in(const Archive& fixture) {
  std::vector<TokenPair> pairs(fixture.array<std::int32_t>("source.lengths").size());
  for (const auto& [name, side] :
       {std::pair{"source", &TokenPair::source}, std::pair{"target", &TokenPair::target}}) {
    std::span<const TokenId> ids = fixture.array<TokenId>(name + std::string(".ids"));
    auto pair = pairs.begin();
    for (const std::int32_t length : fixture.array<std::int32_t>(name + std::string(".lengths"))) {
      (*pair++).*side = ids.first(length);
      ids = ids.subspan(length);
    }
  }
  return pairs;
}

void expect_agreement(Backend& backend, const Archive& fixture) {
  const Settings options = parse_yaml(fixture.metadata("options"), fixture.path());
  const auto sizes = fixture.array<std::int32_t>("vocabulary_sizes");
  const auto declared = declare_model(
      backend, with_settings(Architecture{}, options), checks::numbered_words(sizes[0]),
      checks::numbered_words(sizes[1]),
      {.dropout = 0, .label_smoothing = std::stod(fixture.metadata("label_smoothing"))});
  Model& model = *declared;
  ParameterStore& store = model.parameters();
  store.allocate();
  load_parameters(fixture, "weight.", store, store.values());
  store.allocate_gradients(100);

  std::vector<TokenPair> pairs = pairs_in(fixture);
  std::vector<std::string> surface_forms(pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    for (const TokenId id : pairs[i].source) surface_forms[i] += fmt::format("w{} ", id);
    pairs[i].surface_form = surface_forms[i];
  }
  model.select_embedding_rows(pairs);
  const auto loss = [&](Context& ctx) { return model.loss(ctx, model.prepare(ctx, pairs)); };
  EXPECT_NEAR(checks::loss_and_gradients(store, loss, SoftmaxLoss::kNegativeLogLikelihood),
              fixture.array<float>("nll")[0], 1e-4);
  EXPECT_NEAR(checks::loss_and_gradients(store, loss), fixture.array<float>("loss")[0], 1e-4);
  for (const Parameter& p : store.parameters()) {
    EXPECT_EQ(checks::first_difference(checks::dense_gradient(backend, p),
                                       fixture.array<float>("gradient." + p.name()), 3e-5),
              std::nullopt)
        << p.name();
  }
}

class PyTorch : public DeviceTest {};
ONMT_ON_EVERY_DEVICE(PyTorch);

TEST_P(PyTorch, GivesTheSameLossAndGradients) {
  int fixtures = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(source_path("tests/fixtures/pytorch"))) {
    if (file.path().extension() != ".safetensors") continue;
    SCOPED_TRACE(file.path().filename());
    expect_agreement(backend(), Archive(file.path()));
    ++fixtures;
  }
  EXPECT_GE(fixtures, 22);
}

}  // namespace
}  // namespace onmt::testing
