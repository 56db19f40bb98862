// WMT17's English-German systems, as scored by mteval, chrF++.py and tercom.
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <sstream>

#include "onmt/io/line_reader.h"
#include "tests/metrics/examples.h"
#include "tests/support/files.h"

namespace onmt::metrics {
namespace {

struct Tool {
  const Scorer* scorer;
  MetricOptions options;
  double unit = 1;  // In percent.
};

const std::map<std::string, Tool> kTools = {
    {"BLEU(mteval-v13a)", {&kBleu}},
    {"BLEU-intl(mteval-v14)", {&kBleu, {.tokenizer = Tokenization::international}}},
    {"chrF(chrF++.py -nw 0)", {&kChrf, {.eps_smoothing = true}}},
    {"chrF++(chrF++.py)", {&kChrf, {.word_order = 2, .eps_smoothing = true}}},
    {"TER(tercom 7.25)", {&kTer, {}, 100}}};

struct Row {
  std::string system;
  std::string tool;
  std::string figure;
};

Row parse_row(const std::string& line) {
  std::istringstream fields(line);
  Row row;
  for (std::string* field : {&row.system, &row.tool, &row.figure})
    std::getline(fields, *field, '\t');
  return row;
}

double rounding_error(const std::string& figure) {
  return 0.5 * std::pow(0.1, figure.size() - figure.find('.') - 1);
}

TEST(PublishedScores, AreReproducedToTheirLastDigit) {
  const std::string folder = testing::shared_data_path("wmt17-en-de");
  if (folder.empty()) GTEST_SKIP() << "the wmt17-en-de data is absent";
  const Corpus references = read_lines(folder + "/reference.de.gz");
  const Corpus table = read_lines(folder + "/published-scores.tsv");
  ASSERT_GT(table.size(), 1);

  for (const std::string& line : std::span(table).subspan(1)) {
    const Row row = parse_row(line);
    const Tool& tool = kTools.at(row.tool);
    const Corpus hypotheses = read_lines(folder + "/" + row.system + ".de.gz");
    EXPECT_NEAR(score_of(*tool.scorer, hypotheses, {references}, tool.options) / tool.unit,
                std::stod(row.figure), rounding_error(row.figure))
        << line;
  }
}

}  // namespace
}  // namespace onmt::metrics
