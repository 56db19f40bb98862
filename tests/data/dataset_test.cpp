#include "onmt/data/dataset.h"

#include "onmt/preprocess/dataset_writer.h"
#include "tests/base/refusal.h"
#include "tests/support/files.h"

namespace onmt::testing {
namespace {

using ::testing::ElementsAre;

std::string fixture() { return source_path("tests/fixtures/version1-train.onmt"); }

std::string text_of(std::span<const TokenId> ids, const Codec& codec) {
  std::vector<std::string> tokens;
  for (const TokenId id : ids) tokens.emplace_back(codec.vocabulary().token(id));
  return codec.decode(tokens);
}

// Its checksum is right, whatever `ids` holds.
Dataset dataset_with_source(const std::vector<TokenId>& ids,
                            Index small_bytes = Dataset::kSmallBytes) {
  const ScratchFolder folder;
  const SentencePair pair = {.line = 1, .text = {"a", "a"}, .ids = {ids, {4}}};
  const Codec codec(Vocabulary({"a"}));
  DatasetWriter writer(folder.path("x"));
  writer.add_train(pair);
  writer.add_valid({.line = 1, .text = {"a", "a"}, .ids = {std::vector{4}, {4}}});
  OutputFile file(folder.path("x-train.onmt"));
  writer.write({codec, codec}, file);
  file.commit();
  return Dataset(file.path(), small_bytes);
}

// The fixture's sentences are model-written. Never regenerate it: it stands for users' files.
TEST(Dataset, OpensAVersion1FileWhole) {
  const Dataset data(fixture());
  const Codec& codec = data.source_codec();
  EXPECT_TRUE(data.shares_vocabulary());
  ASSERT_EQ(data.train_size(), 2);
  EXPECT_EQ(text_of(data.train_pairs(0, 1)[0].source, codec), "Die Katze schläft.");
  EXPECT_EQ(text_of(data.train_pairs(0, 1)[0].target, codec), "The cat sleeps.");
  EXPECT_EQ(text_of(data.train_pairs(1, 1)[0].source, codec), "Die Hunde schlafen.");
  EXPECT_EQ(text_of(data.train_pairs(1, 1)[0].target, codec), "The dogs sleep.");
  EXPECT_EQ(data.train_pairs(1, 1)[0].line, 3);
  EXPECT_TRUE(
      std::ranges::equal(codec.encode("The cat sleeps.").ids, data.train_pairs(0, 1)[0].target));

  ASSERT_EQ(data.valid().size(), 1);
  EXPECT_EQ(text_of(data.valid().source(0), codec), "Die Katzen schlafen<unk>");
  EXPECT_EQ(text_of(data.valid().target(0), codec), "The cats sleep<unk>");
  EXPECT_EQ(data.valid_reference(0), "The  cats sleep!");
}

TEST(Dataset, IsFoundByFilePrefixOrOpenNmtsSpelling) {
  const ScratchFolder folder;
  const std::string path = folder.write("x-train.onmt", read_file(fixture()));
  folder.write("x", "the raw text");
  folder.write("x-train.t7", "OpenNMT's own file");
  for (const char* name : {"x-train.onmt", "x", "x-train.t7"})
    EXPECT_EQ(Dataset(folder.path(name)).path(), path);
}

TEST(Dataset, KeepsItsFingerprintUnderAnyName) {
  const ScratchFolder folder;
  EXPECT_EQ(Dataset(folder.write("renamed.t7", read_file(fixture()))).fingerprint(),
            Dataset(fixture()).fingerprint());
  EXPECT_NE(dataset_with_source({4}).fingerprint(), dataset_with_source({4, 4}).fingerprint());
}

TEST(Dataset, PointsToPreprocessWhenThereIsNone) {
  const ScratchFolder folder;
  EXPECT_THAT([&] { Dataset(folder.path("x")); }, IsRefusedWith("x-train.onmt", "onmt-preprocess"));
  EXPECT_THAT([&] { Dataset(folder.write("x-train.t7", "Torch's bytes")); },
              IsRefusedWith("not an onmt data set", "onmt-preprocess"));
}

TEST(Dataset, RefusesIdsThatNoTextYields) {
  EXPECT_THAT(dataset_with_source({4, kUnknown}).train_pairs(0, 1)[0].source,
              ElementsAre(4, kUnknown));
  for (const TokenId id : {-1, kPad, kBegin, kEnd, 5})
    EXPECT_THAT([&] { dataset_with_source({4, id}); }, IsRefusedWith("damaged", "train.source"));
}

TEST(Dataset, RefusesAnEmptySentence) {
  EXPECT_THAT([] { dataset_with_source({}); }, IsRefusedWith("damaged", "train.source"));
}

TEST(Dataset, ALargeOneIsCheckedAsItIsRead) {
  const Dataset bad_id = dataset_with_source({4, 5}, 0);
  EXPECT_THAT([&] { bad_id.train_pairs(0, 1); }, IsRefusedWith("damaged", "train.source"));

  const ScratchFolder folder;
  std::string bytes = read_file(fixture());
  bytes.back() ^= 1;
  const Dataset damaged(folder.write("x-train.onmt", bytes), 0);
  EXPECT_THAT([&] { damaged.check_integrity(true); }, IsRefusedWith("checksum does not match"));
  EXPECT_NO_THROW(Dataset(fixture(), 0).check_integrity(true));
}

}  // namespace
}  // namespace onmt::testing
