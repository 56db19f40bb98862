// Runs the commands of the README and the guides as they are written, on a cut of the sample
// corpus. With ONMT_MULTI30K naming a folder of Multi30k's .gz files, the tutorial runs on those,
// for minutes.
#include <arpa/inet.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/socket.h>

#include <cstdlib>

#include "onmt/base/error.h"
#include "onmt/base/file_descriptor.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/zip_archive.h"
#include "tests/manual/page.h"
#include "tests/support/process.h"

namespace onmt::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

// A port that is kept from other tests, and that a server which names it may still listen on.
class ReservedPort {
 public:
  ReservedPort() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const int yes = 1;
    socklen_t size = sizeof address_;
    auto* address = reinterpret_cast<sockaddr*>(&address_);
    if (setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
        bind(socket_.get(), address, size) != 0 || getsockname(socket_.get(), address, &size) != 0)
      throw Error("Cannot reserve a port: {}", system_reason());
  }

  std::string number() const { return std::to_string(ntohs(address_.sin_port)); }

 private:
  FileDescriptor socket_;
  sockaddr_in address_{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
};

class ManualCommands : public ::testing::Test {
 protected:
  void write_sample(const std::string& set, int pairs, const std::string& name) const {
    const std::string sample = source_path("data/samples/" + set);
    for (const std::string language : {".de", ".en"}) {
      const auto lines = lines_of(read_file(sample + language));
      folder.write(name + language,
                   fmt::format("{}\n", fmt::join(lines.begin(), lines.begin() + pairs, "\n")));
    }
  }

  // It ends at the first command that fails, and leaves nothing running.
  Outcome run_script(const std::string& script) const {
    return run(folder,
               "set -ex; export no_proxy=127.0.0.1\n"
               "trap 'jobs -p | xargs -r kill -KILL || true' EXIT\n" +
                   script);
  }

  // Commands that build or install onmt, or need a GPU, a launcher or another toolkit, are left
  // out.
  static std::string commands_of(const std::string& page) {
    std::string script;
    for (const std::string& command : ManualPage(page).commands) {
      const auto has = [&](const char* text) { return command.find(text) != std::string::npos; };
      if (!std::ranges::any_of(std::array{"scripts/", "-gpuid", "mpirun", "PYTHONPATH"}, has))
        script += command;
    }
    return script;
  }

  ScratchFolder folder;
  const std::string short_training =
      "onmt-train() { command onmt-train \"$@\" -train_steps 2 -max_sent_length 16; }\n";
};

struct Guide {
  std::string page;
  std::string setup;   // Makes the files that the page takes for granted.
  std::string result;  // A file that its last command leaves.
};

void PrintTo(const Guide& guide, std::ostream* out) {
  *out << guide.page;
}  // NOLINT(readability-identifier-naming)

class GuideCommands : public ManualCommands, public ::testing::WithParamInterface<Guide> {
 protected:
  void write_files() const {
    write_sample("train", 100, "train");
    write_sample("valid", 5, "valid");
    write_sample("test", 5, "test");
    const auto english = lines_of(folder.read("train.en")),
               german = lines_of(folder.read("train.de"));
    std::string po = "msgid \"\"\nmsgstr \"Language: de\\n\"\n\n", tmx;
    for (std::size_t i = 0; i < english.size(); ++i) {
      if (english[i].find('"') == std::string::npos && german[i].find('"') == std::string::npos)
        po += fmt::format("msgctxt \"{}\"\nmsgid \"{}\"\nmsgstr \"{}\"\n\n", i, english[i],
                          german[i]);
      tmx += fmt::format(
          "<tu><tuv xml:lang='en'><seg>{}</seg></tuv><tuv xml:lang='de'><seg>{}</seg></tuv></tu>",
          english[i], german[i]);
    }
    folder.write("de.po", po + "msgid \"Who?\"\nmsgstr \"\"\n");
    folder.write("memory.tmx", "<tmx><header srclang='en'/><body>" + tmx + "</body></tmx>");
    folder.write(
        "report.docx",
        zipped({{.name = "word/document.xml", .bytes = "<d><p><r><t>Who?</t></r></p></d>"}}));
    folder.write("page.html", "<p>The <b>shirt</b> is new.</p>");
    folder.write("terms.tsv", "shirt\tHemd\n");
    folder.write("news.en", folder.read("test.en"));
  }

  // `tiny NAME SOURCE TARGET` trains a model. A server is stopped once it listens.
  const std::string functions = R"(
onmt-distill() { command onmt-distill "$@" -train_steps 2 -min_sentences 0; }
onmt-server() {
  : > server.log
  (exec onmt-server "$@" -port 0 2> server.log) &
  until grep -q Listening server.log; do kill -0 $!; sleep 0.02; done
  kill $! && wait $!
}
tiny() {
  onmt-preprocess -train_src train.$2 -train_tgt train.$3 -subword_size 300 -save_data ${4:-$1}
  command onmt-train -data ${4:-$1} -save_model $1 -layers 1 -rnn_size 32 -word_vec_size 32 -optim adam \
    -learning_rate 0.02 -max_batch_size 8 -end_epoch 4 -max_sent_length 16
}
export XDG_CACHE_HOME=$PWD/cache
)";
};

TEST_P(GuideCommands, RunAsWritten) {
  write_files();
  const std::string script = replaced(commands_of(GetParam().page), "hf:google-t5/t5-small",
                                      source_path("tests/fixtures/import/t5"));
  const Outcome outcome = run_script(functions + short_training + GetParam().setup + "\n" + script +
                                     "test -s " + GetParam().result);
  EXPECT_EQ(outcome.status, 0) << outcome;
}

INSTANTIATE_TEST_SUITE_P(
    , GuideCommands,
    ::testing::Values(
        Guide{"README.md", "", "server.log"},
        Guide{"docs/documents.md", "tiny model en de; cp memory.tmx old.tmx", "de.filled.po"},
        Guide{"docs/fine-tuning.md", "tiny model en de", "mixed.safetensors"},
        Guide{"docs/students.md", "tiny model de en data", "student.en"},
        Guide{"docs/server.md",
              "tiny model de en; cp model_best.safetensors de-en; tiny en-de en de", "server.log"},
        Guide{"docs/pretrained.md", "", "news.de"},
        Guide{"docs/translation.md", "tiny model de en; rm test.en", "test.en"},
        Guide{"docs/data.md",
              "for l in de en; do head -n 2000 " + source_path("data/samples") +
                  "/train.$l > train.$l; done; "
                  "tiny model de en; tiny en-de en de; cp train.de web.de; cp train.en web.en; cp "
                  "test.en text.en",
              "more-train.onmt"},
        Guide{"docs/tokenization.md", "", "tokenized-train.onmt"},
        Guide{"docs/training.md", "tiny other de en demo", "compare.html"},
        Guide{"docs/long-runs.md", "tiny other de en demo; mkdir runs",
              "runs/model_best.safetensors"},
        Guide{"docs/large-scale.md", "tiny real de en; paste train.de train.en > synthetic.tsv",
              "mixed_best.safetensors"},
        Guide{"docs/export.md",
              "onmt-model import -model " + source_path("tests/fixtures/import/t5") +
                  " -output_model tuned.safetensors",
              "tuned-ct2/model.bin"},
        Guide{"docs/import.md",
              "cp " + source_path("tests/fixtures/import/") +
                  "{joint.spm,v3-transformer.pt} .; mv *.pt run_step_50000.pt",
              "tuned_best.safetensors"},
        Guide{"docs/language-models.md",
              "onmt-train() { command onmt-train \"$@\" -train_steps 2; }; "
              "tiny model de en; cp train.en news.en; for s in train valid test; do cp $s.en "
              "$s.txt; done",
              "pred.txt"}),
    [](const auto& info) {
      return replaced(std::filesystem::path(info.param.page).stem().string(), "-", "_");
    });

TEST_F(ManualCommands, TheTutorialTakesACorpusToAServedGlossary) {
  if (run(folder, "command -v curl").status != 0) GTEST_SKIP() << "curl is absent";
  std::string script = commands_of("docs/tutorial.md");
  const char* real_corpus = std::getenv("ONMT_MULTI30K");
  if (real_corpus == nullptr) {
    write_sample("train", 100, "train");
    write_sample("valid", 5, "val");
    write_sample("test", 5, "test_2016_flickr");
    script = "gzip *.de *.en\n" + short_training + script;
  }

  // Two addresses change: where the corpus comes from, and the server's port.
  const std::vector<std::string> origins = enclosed(script, "https://", "\n");
  ASSERT_EQ(origins.size(), 1);
  ASSERT_THAT(script, HasSubstr("-port 7784"));
  const ReservedPort port;
  script = replaced(replaced(script, "7784", port.number()), "https://" + origins[0],
                    fmt::format("'file://{}'", real_corpus ? real_corpus : folder.path()));

  const Outcome outcome = run_script(script + "wait $!");
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("Difference: "));
  EXPECT_THAT(outcome.out, ContainsRegex("<b>[^\n]*</b>[^\n]*hounds"));
  EXPECT_THAT(outcome.out, ContainsRegex("\"translatedText\":[^\n]*hound"));
  if (real_corpus != nullptr) {
    EXPECT_GT(std::stod(enclosed(outcome.out, "BLEU = ", ",").at(0)), 35) << outcome.out;
  }
}

}  // namespace
}  // namespace onmt::testing
