#include <fmt/core.h>

#include "onmt/report/record_format.h"
#include "onmt/report/report_page.h"
#include "tests/cli/tiny_run.h"

namespace onmt::testing {
namespace {

void write_page(const std::vector<RunRecord>& runs, const std::string& path, bool is_live) {
  OutputFile file(path);
  write_report(runs, file, is_live);
}

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class TrainingReport : public TinyRun {
 protected:
  RunRecord record(const std::string& prefix) const {
    return read_report(folder.path(prefix + "_report.html")).at(0);
  }
  // Without the embedded data.
  std::string shown(const std::string& file) const {
    const std::string page = folder.read(file);
    return page.substr(0, page.find("</main>"));
  }
  static std::string points(const RunRecord& run, const std::string& curve) {
    std::string text;
    for (const auto& p : run.curves.at(curve).points)
      text += fmt::format("{}:{} ", p.update, p.value);
    return text;
  }
};

TEST_F(TrainingReport, ShowsTheBestModelsTranslationsAndChangesNoByteOfIt) {
  const std::string command = train + "-end_epoch 3 -average_decay 0.1 -warmup_steps 19 ";
  succeed(command + "-save_model m -log_level NONE");
  succeed(command + "-save_model plain -html_report false");
  succeed("cmp {m,plain}_checkpoint.safetensors && test ! -e plain_report.html");

  const RunRecord run = record("m");
  EXPECT_EQ(run.updates, 18);
  ASSERT_EQ(run.best.value().samples.size(), 5);
  const Sample& first = run.best->samples[0];
  EXPECT_EQ(first.reference, lines_of(folder.read("valid.de"))[0]);
  EXPECT_EQ(first.output + "\n",
            succeed("head -1 valid.en | onmt-translate -model m -src - -output -").out);
  EXPECT_THAT(shown("m_report.html"),
              AllOf(HasSubstr(">Finished<"), HasSubstr("m_best.safetensors"),
                    HasSubstr("before -warmup_steps 19"), HasSubstr("Learning rate"),
                    HasSubstr("-average_decay"), Not(HasSubstr("refresh"))));
}

TEST_F(TrainingReport, AfterAKillItEndsWithTheCurvesOfAnUnbrokenRun) {
  const std::string command = train + "-auto_resume -report_every 1 -decay_method none ";
  run(folder, command +
                  "-save_model m -end_epoch 0 & until [ -e m_checkpoint.previous ]; do "
                  "kill -0 $! || exit; sleep 0.01; done; kill -KILL $!; wait");
  EXPECT_THAT(shown("m_report.html"), AllOf(HasSubstr(">Running<"), HasSubstr("refresh")));
  const std::string rest = fmt::format("-train_steps {} -save_model ", record("m").updates + 3);
  // From the older checkpoint, so that the report is surely ahead of it.
  succeed("mv m_checkpoint.previous m_checkpoint.safetensors");
  succeed(command + rest + "m && " + command + rest + "whole");
  for (const char* curve : {"train/learning_rate", "train/loss", "validation/perplexity"})
    EXPECT_EQ(points(record("m"), curve), points(record("whole"), curve));
  EXPECT_EQ(record("m").best->update, record("whole").best->update);
}

TEST_F(TrainingReport, SaysWhyARunFailedButNeverFailsOne) {
  EXPECT_EQ(run(folder, train + "-save_model wild -optim sgd -learning_rate 1e30").status, 1);
  EXPECT_THAT(shown("wild_report.html"), AllOf(HasSubstr(">Failed<"), HasSubstr("diverged")));

  EXPECT_THAT(succeed("mkfifo m_report.html; " + train + "-save_model m -end_epoch 1").err,
              HasSubstr("Training goes on without a current report"));
  succeed("rm m_report.html; head -c -99 wild_report.html > m_report.html");
  succeed(train + "-save_model m -auto_resume -end_epoch 2");
  EXPECT_THAT(shown("m_report.html"), HasSubstr("is damaged"));
}

TEST_F(TrainingReport, AnOverwrittenRunKeepsItsReportAsLongAsItsModels) {
  const std::string command = train + "-save_model m -overwrite ";
  succeed(command + "-end_epoch 2");
  EXPECT_EQ(run(folder, command + "-optim sgd -learning_rate 1e30").status, 1);
  EXPECT_EQ(record("m").updates, 12);
  succeed(command + "-end_epoch 1");
  EXPECT_EQ(record("m").curves.at("train/loss").points.size(), 1);
}

TEST_F(TrainingReport, TaggersShowTagsAndLanguageModelsContinueAPrompt) {
  folder.write("words", "a b c d\n");
  folder.write("tags", "X Y X Y\n");
  const std::string learn = " && onmt-train -config tiny.yml -train_steps 1 -model_type ";
  succeed(
      "onmt-preprocess -train_src words -train_tgt tags -valid_src words -valid_tgt tags "
      "-check_plength -save_data t && onmt-preprocess -data_type monotext -train words -valid "
      "words -save_data l");
  succeed("sed -i /max_sent_length/d tiny.yml" + learn + "seqtagger -data t -save_model t" + learn +
          "lm -data l -save_model l");
  const Sample tagged = record("t").best.value().samples.at(0);
  EXPECT_THAT(
      (std::vector{tagged.source, tagged.reference, tagged.output + "\n"}),
      ElementsAre("a b c d", "X Y X Y", succeed("onmt-tag -model t -src words -output -").out));
  const Sample continued = record("l").best.value().samples.at(0);
  EXPECT_EQ(continued.source, "a b");
  EXPECT_THAT(continued.output, ::testing::StartsWith("a b"));
}

TEST_F(TrainingReport, AVersion1ReportIsComparedWithANewRun) {
  folder.write("old.html", read_file(source_path("tests/fixtures/version1_report.html")));
  succeed(train + "-save_model m -end_epoch 1 && onmt-model report old.html m -output both.html");
  const std::vector<RunRecord> runs = read_report(folder.path("both.html"));
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(runs[0].curves.at("validation/perplexity").points.at(1).update, 12);
  EXPECT_THAT(shown("both.html"),
              AllOf(HasSubstr("2 runs compared"), HasSubstr("<td>-warmup_steps</td>"),
                    Not(HasSubstr("<td>-rnn_size</td>")), HasSubstr("before -warmup_steps 19")));

  expect_refusal("onmt-model report m absent -output x", "there is no 'absent_report.html'");
  expect_refusal("onmt-model report m tiny.yml -output x", "is not a training report");
  expect_refusal("onmt-model report m -output m_report.html", "would replace");
  succeed(R"(sed 's/"version":1/"version":2/' old.html > new.html)");
  expect_refusal("onmt-model report new.html -output x", "of version 2");
}

TEST(ReportInChromium, ShowsMarkupAsTextAndFitsAPhone) {
  const ScratchFolder folder;
  if (run(folder, "command -v chromium").status != 0) GTEST_SKIP() << "Chromium is absent";
  const Outcome outcome =
      run(folder, "'" + source_path("tests/scenarios/report_in_browser.sh") + "'");
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(RunRecord, OnlyARunningPageHasAScriptAndItsPolicyAllowsThatOne) {
  const ScratchFolder folder;
  write_page(std::vector{RunRecord{.status = "finished"}}, folder.path("page"), false);
  EXPECT_THAT(folder.read("page"), AllOf(Not(HasSubstr("<script>")), Not(HasSubstr(" hidden>"))));

  write_page(std::vector{RunRecord{.time = 1000}}, folder.path("page"), true);
  const std::string page = folder.read("page");
  EXPECT_THAT(page,
              ::testing::ContainsRegex(
                  "data-until=\"1300\">[^\n]*>Running<[^\n]*\n[^\n]* hidden>[^\n]*>Stopped<"));
  const std::size_t start = page.find("<script>") + 8;
  const Outcome hash =
      run(folder, "sha256sum | cut -c-64 | tr a-f A-F | basenc -d --base16 | base64",
          page.substr(start, page.find("</script>", start) - start));
  EXPECT_THAT(page, HasSubstr("script-src 'sha256-" + lines_of(hash.out).at(0) + "'"));
}

TEST(RunRecord, StaysSmallOverMillionsOfUpdates) {
  RunRecord run;
  Curve& loss = run.curves["train/loss"];
  for (Index update = 50; update <= 5'000'000; update += 50) loss.add(update, double(update));
  EXPECT_LE(loss.points.size(), Curve::kMaxPoints);
  EXPECT_GT(loss.points.size(), Curve::kMaxPoints / 2);
  for (const Curve::Point& p : loss.points)
    EXPECT_NEAR(p.value, double(p.update - 25 * (p.count - 1)), 1e-3);

  for (int i = 0; i < 1000; ++i) run.add_warning({0, std::to_string(i) + std::string(2000, '.')});
  EXPECT_EQ(run.omitted_warnings, 950);
  EXPECT_THAT(run.warnings.back().text, AllOf(HasSubstr("999."), ::testing::SizeIs(1000)));
}

TEST(RunRecord, MarkupInAnyFieldStaysText) {
  const std::string m = "\"'></script></title><xmp>&lt;\xff";
  RunRecord run{.setup = {m, m, 1, m, 1, m, m, 0, {{m, m}}, {m}}, .status = m, .reason = m};
  run.best = {m, 1, 1, 1, {{m, m, m}}};
  run.curves["train/loss"].add(1, 1);
  run.add_warning({0, m});
  RunRecord tagger = run;
  tagger.setup.model_type = "seqtagger";
  const ScratchFolder folder;
  for (const auto& runs : {std::vector{run}, std::vector{run, tagger}}) {
    write_page(runs, folder.path("page"), false);
    EXPECT_THAT(folder.read("page"), AllOf(Not(HasSubstr("<xmp")), Not(HasSubstr("\xff")),
                                           HasSubstr("&#60;xmp&#62;&#38;lt;")));
    EXPECT_THAT(read_report(folder.path("page")).at(0).reason, HasSubstr("</script></title>"));
  }
}

}  // namespace
}  // namespace onmt::testing
