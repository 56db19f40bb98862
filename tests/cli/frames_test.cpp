#include <fmt/format.h>

#include "onmt/base/random.h"
#include "tests/cli/tiny_run.h"

namespace onmt::testing {
namespace {

using ::testing::HasSubstr;

class Frames : public TinyRun {
 protected:
  // A frame's class is the sign of the first number of the frame before.
  void write_sequences(const std::string& name, int count, int length) {
    Random random(count);
    std::string archive, tags;
    for (int i = 0; i < count; ++i) {
      archive += fmt::format("k{} [", i);
      tags += fmt::format("k{}", i);
      for (float t = 0, before = 1; t < float(length + i % 3); ++t) {
        tags += before > 0 ? " up" : " down";
        before = random.below(2) == 0 ? -1 : 1;
        archive += fmt::format("\n {} {}", before, random.uniform(-1, 1));
      }
      archive += " ]\n";
      tags += "\n";
    }
    folder.write(name + ".ark", archive);
    folder.write(name + ".tags", tags);
  }

  static std::string prepare(const std::string& source, const std::string& target) {
    return fmt::format(
        "onmt-preprocess -data_type feattext -save_data frames -train_src {0} -train_tgt {1} "
        "-valid_src {0} -valid_tgt {1} ",
        source, target);
  }

  const std::string trainer =
      "onmt-train -data frames -save_model m -overwrite -optim adam -learning_rate 0.03 -dropout 0 "
      "-rnn_size 8 -max_batch_size 8 -threads 1 -save_every_epochs 0 ";
};

TEST_F(Frames, TeachATaggerARuleOverTime) {
  write_sequences("a", 16, 70);
  write_sequences("b", 3, 300);
  succeed(prepare("a.ark", "a.tags") + "-idx_files");
  for (const char* flags : {"-recompute", "-bptt 10"}) {
    succeed(trainer + "-model_type seqtagger -residual -train_steps 80 -decay_method none " +
            flags);
    EXPECT_EQ(succeed("onmt-tag -model m -src b.ark -idx_files -output -").out,
              folder.read("b.tags"))
        << flags;
  }
  expect_refusal("onmt-tag -model m -src -", "has a row of 3 numbers", "k [\n1 2 3 ]\n");
}

TEST_F(Frames, AreTranslatedByAPyramidOrATransformer) {
  write_sequences("a", 6, 5);
  succeed(prepare("a.ark", "a.tags") + "-idx_files");
  for (const char* encoder : {"pdbrnn", "transformer"}) {
    succeed(trainer +
            "-word_vec_size 8 -dec_layers 1 -param_init 0 -train_steps 300 -decay_method linear "
            "-decoder_type transformer -heads 2 -transformer_ff 32 -encoder_type " +
            encoder);
    EXPECT_EQ(
        succeed("onmt-translate -model m -src a.ark -tgt a.tags -idx_files -replace_unk -output -")
            .out,
        folder.read("a.tags"))
        << encoder;
  }
}

TEST_F(Frames, ThatAreBadAreRefusedWithTheirKeyAndLine) {
  folder.write("t", "a x\nb x y\n");
  for (const auto& [rows, cause] :
       {std::pair{"1 2\n3 nan ]", "bad:5: 'b' has 'nan', which is not a finite number"},
        {"1 2\n3 1e99 ]", "bad:5: 'b' has '1e99'"},
        {"1,5 2\n3 4 ]", "bad:4: 'b' has '1,5'"},
        {"1 2\n3 ]", "bad:5: 'b' has a row of 1 numbers"},
        {"1 2\n3 4", "bad:3: 'b' has no closing ']'"},
        {"1 2 ]\na [ 1 2 ]", "bad:5: the key 'a' comes twice"}}) {
    folder.write("bad", fmt::format("a [\n0 0 ]\nb [\n{}\n", rows));
    expect_refusal(prepare("bad", "t") + "-idx_files", cause);
  }
  expect_refusal(prepare("bad", "t"), "Add -idx_files");
  folder.write("bad", "a [\n0 0 ]\nb [\ninf 1\n2 2 ]\nc [ 1 1 ]\n");
  EXPECT_THAT(succeed(prepare("bad", "t") + "-idx_files -on_bad_line skip").err,
              ::testing::AllOf(HasSubstr("kept 1 of 2"), HasSubstr("no line with the key 'c'")));
}

// NumPy wrote these: tests/fixtures/frames/README.md.
TEST_F(Frames, ComeAlikeFromKaldiAndNumpy) {
  succeed("cp '" + source_path("tests/fixtures/frames") + "'/* .");
  const auto frames_of = [&](const std::string& file, const std::string& flags) {
    succeed(prepare(file, flags.empty() ? "tags.txt" : "keyed.txt") + flags);
    const std::string bytes = folder.read("frames-train.onmt");
    const std::array<float, 12> wanted = {-3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8};
    return bytes.find(std::string_view(reinterpret_cast<const char*>(wanted.data()),
                                       sizeof wanted)) < bytes.size();
  };
  for (const char* file :
       {"f4.npy", "f2.npy", "big_endian_f8.npy", "fortran_i2.npy", "appended.npy", "keyed.npz"})
    EXPECT_TRUE(frames_of(file, "")) << file;
  EXPECT_TRUE(frames_of("keyed.npz", "-idx_files"));

  expect_refusal(prepare("keyed.npz", "keyed.txt"), "Add -idx_files");
  expect_refusal(prepare("f4.npy", "train.en"), "has 2 sequences, and 'train.en' has 48 lines");
  expect_refusal(prepare("nan.npz", "tags.txt"), "'b' has a number that is not finite in row 3");
  expect_refusal(prepare("objects.npy", "tags.txt"), "holds objects");
  succeed("head -c 150 f4.npy > cut.npy; head -c 300 keyed.npz > cut.npz");
  expect_refusal(prepare("cut.npy", "tags.txt"), "cut short");
  expect_refusal(prepare("cut.npz", "tags.txt"), "damaged zip");
}

}  // namespace
}  // namespace onmt::testing
