#include "onmt/text/word_vectors.h"

#include "tests/base/refusal.h"
#include "tests/support/files.h"
#include "tests/support/property.h"

namespace onmt::testing {
namespace {

using Vectors = std::vector<std::pair<std::string, std::vector<float>>>;

Vectors vectors_at(const std::string& path) {
  Vectors found;
  read_word_vectors(path, {}, [&](std::string_view word, std::span<const float> vector) {
    found.emplace_back(word, std::vector(vector.begin(), vector.end()));
  });
  return found;
}

Vectors vectors_in(std::string_view bytes) { return vectors_at(ScratchFolder().write("v", bytes)); }

std::string written(VectorFormat format, const Vectors& vectors) {
  std::string bytes = vectors_header(format, std::ssize(vectors), std::ssize(vectors[0].second));
  for (const auto& [word, vector] : vectors) bytes += vector_entry(format, word, vector);
  return bytes;
}

TEST(WordVectors, EveryFormatComesBackExactly) {
  expect_property([] {
    const auto number =
        rc::gen::map(rc::gen::inRange(-99999, 99999), [](int n) { return float(n) / 7000; });
    const int dimension = *rc::gen::inRange(3, 9);
    Vectors vectors;
    for (const char* word : {"7", "the", "Straße"})
      vectors.emplace_back(word, *rc::gen::container<std::vector<float>>(dimension, number));
    for (const auto format :
         {VectorFormat::word2vec, VectorFormat::word2vec_binary, VectorFormat::glove})
      RC_ASSERT(vectors_in(written(format, vectors)) == vectors);
  });
}

TEST(WordVectors, TakesTextAsPeopleSaveIt) {
  const Vectors expected = {{"é", {0.5, -1}}, {". . .", {2, 0}}, {"\u00A0", {1, 1}}};
  EXPECT_EQ(vectors_in("\xEF\xBB\xBF"
                       "3 2\r\ne\u0301\t0.5  -1 \r\n\r\n. . . 2 1e-99\r\n\u00A0 1 1"),
            expected);
}

TEST(WordVectors, RefusesDamageByLine) {
  const auto reading = [](const std::string& bytes) { return [bytes] { vectors_in(bytes); }; };
  EXPECT_THAT(reading("a 1 2\nb 1\n"), IsRefusedWith(":2:", "2 numbers"));
  EXPECT_THAT(reading("a 1 2\nb 1 2 3\n"), IsRefusedWith(":2:", "2 numbers"));
  EXPECT_THAT(reading("a 1 2\nb nan 2\n"), IsRefusedWith(":2:", "'nan'"));
  EXPECT_THAT(reading("a 0,5 2\n"), IsRefusedWith(":1:", "'0,5'"));
  EXPECT_THAT(reading("3 2\na 1 2\n"), IsRefusedWith("announces 3", "holds 1"));
  EXPECT_THAT(reading(""), IsRefusedWith("no word vectors"));
  const std::string binary = written(VectorFormat::word2vec_binary, {{"a", {1, 2}}, {"b", {3, 4}}});
  EXPECT_THAT(reading(binary.substr(0, binary.size() - 3)), IsRefusedWith("after vector 1"));
}

TEST(WordVectors, ReadsRealFiles) {
  const std::string folder = shared_data_path("formats/vectors");
  if (folder.empty()) GTEST_SKIP() << "../shared/data is absent";
  for (const auto& [name, words, first] :
       {std::tuple{"test_glove.txt", 76, 0.418F}, std::tuple{"lee_fasttext.vec", 1762, -0.65992F},
        std::tuple{"word2vec_pre_kv_c", 1750, -0.561106F}}) {
    const Vectors vectors = vectors_at(folder + "/" + name);
    EXPECT_EQ(vectors.size(), words);
    EXPECT_EQ(vectors[0].first, "the");
    EXPECT_EQ(vectors[0].second[0], first);
  }
}

}  // namespace
}  // namespace onmt::testing
