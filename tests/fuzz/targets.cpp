#include "tests/fuzz/targets.h"

#include <sys/mman.h>

#include <cmath>
#include <cstdlib>

#include "onmt/base/checksum.h"
#include "onmt/base/unicode.h"
#include "onmt/data/dataset.h"
#include "onmt/device/device.h"
#include "onmt/documents/document.h"
#include "onmt/documents/passage.h"
#include "onmt/documents/zip_archive.h"
#include "onmt/formats/column_reader.h"
#include "onmt/formats/frames/frame_reader.h"
#include "onmt/import/imported_model.h"
#include "onmt/import/pickle.h"
#include "onmt/io/config_file.h"
#include "onmt/models/model_file.h"
#include "onmt/preprocess/corpus_reader.h"
#include "onmt/text/dict_file.h"
#include "onmt/text/phrase_table.h"
#include "onmt/text/word_vectors.h"

namespace onmt::testing {
namespace {

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) {
    if (write(file_.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) std::abort();
  }

  std::string path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

 private:
  FileDescriptor file_{memfd_create("fuzz", 0)};
};

void refusals_allowed(FunctionRef<void()> parse) try { parse(); } catch (const InputError& error) {
  if (*error.what() == '\0') std::abort();
}

void expect_text(std::string_view text) {
  if (valid_utf8_length(text) < text.size() || text.find('\0') != std::string_view::npos)
    std::abort();
}

ReadOptions reading_for(std::string_view bytes) {
  constexpr std::array kEncodings = {"", "", "", "Shift_JIS", "UTF-16LE"};
  return {kEncodings.at(bytes.size() % kEncodings.size()),
          ReadOptions::OnBadLine(bytes.size() % 2)};
}

void lines(std::string_view bytes) {
  const MemoryFile file(bytes);
  refusals_allowed([&] {
    for (const std::string& line : read_lines(file.path(), reading_for(bytes))) expect_text(line);
  });
  refusals_allowed([&] { read_dict(file.path()); });
  refusals_allowed([&] { Glossary(file.path(), reading_for(bytes)).find("a b"); });
  refusals_allowed([&] { read_phrase_table(file.path(), reading_for(bytes)); });
}

void config(std::string_view bytes) {
  const MemoryFile file(bytes);
  refusals_allowed([&] { with_settings(Architecture{}, read_config(file.path())); });
  std::vector<std::string> words;
  for_each_part(bytes, ' ', [&](std::string_view word) { words.emplace_back(word); });
  DeviceOptions device;
  OptionSet set;
  device.describe(set);
  refusals_allowed([&] { set.apply(parse_command_line(words, set)); });
}

void vectors(std::string_view bytes) {
  refusals_allowed([&] {
    read_word_vectors(MemoryFile(bytes).path(), reading_for(bytes),
                      [](std::string_view, std::span<const float>) {});
  });
}

void read_corpus(std::string_view bytes, std::initializer_list<const char*> formats) {
  const MemoryFile file(bytes);
  for (const char* format : formats)
    refusals_allowed([&] {
      const CorpusOptions options{{.format = format}, reading_for(bytes)};
      CorpusLanguages languages({});
      CorpusReader reader({.whole = {file.path()}}, options, languages);
      reader.expect_features(reader.find_features());
      for (SentencePair pair; reader.next(pair);)
        expect_text(pair.text[kSource] + " " + pair.text[kTarget]);
    });
}

// Writing tags back must leave as many lines.
void columns(std::string_view bytes) {
  read_corpus(bytes, {"conll", "conllu", "srl"});
  const MemoryFile file(bytes);
  for (const char* format : {"conll", "conllu", "srl"})
    refusals_allowed([&] {
      ColumnReader reader(LineReader(file.path()), ColumnLayout{format}.completed(), false);
      for (ColumnSentence sentence; reader.next(sentence);) {
        std::string tags;
        for (std::size_t t = 0; t < sentence.tokens.size(); ++t) tags += t % 3 > 0 ? "I-A " : "O ";
        const std::string text =
            reader.with_tags(sentence, std::vector(sentence.examples.size(), tags));
        if (std::ranges::count(text, '\n') != std::ssize(sentence.lines)) std::abort();
      }
    });
}

void frames(std::string_view bytes) {
  const MemoryFile file(bytes);
  refusals_allowed([&] {
    const auto reader = open_frames(file.path(), reading_for(bytes));
    for (FrameSequence sequence; reader->next(sequence);)
      for (const float value : sequence.values)
        if (!std::isfinite(value) || sequence.values.size() % reader->frame_size() != 0)
          std::abort();
  });
}

// The first lines are a codes file, and each is also a text.
void tokenizer(std::string_view bytes) {
  if (valid_utf8_length(bytes) < bytes.size()) return;
  std::vector<std::string> texts;
  for_each_part(bytes, '\n', [&](std::string_view line) { texts.emplace_back(line); });
  const std::size_t n = bytes.size();
  Tokenizer::Parts parts{.given_features = Index(n % 5 / 4),
                         .words = WordSplitter({.mode = WordRules::Mode(n % 3),
                                                .joiner_annotate = true,
                                                .joiner_new = n % 7 == 0,
                                                .case_feature = n % 2 == 0,
                                                .segment_case = n % 4 == 0,
                                                .segment_alphabet_change = n % 11 == 0})};
  refusals_allowed([&] {
    parts.codes = std::make_shared<BpeCodes>(
        std::vector(texts.begin(), texts.begin() + std::ssize(texts) / 2), "codes");
  });
  const Tokenizer rules(parts);
  for (const std::string& text : texts)
    if (rules.detokenize(std::array{rules.tokenize(text), text}).find('\n') != std::string::npos)
      std::abort();
}

// Each sentence is copied, with every word aligned to all alike.
std::string through_passage(std::string_view text) {
  static const auto glossary =
      std::make_shared<const Glossary>(std::vector<Glossary::Pair>{{"a b", "a b"}, {"é", "é"}});
  const Passage passage(text, {.splits_sentences = text.size() % 4 > 0,
                               .protect = {true, true, true},
                               .glossary = glossary,
                               .knows = [](std::string_view c) { return c.size() < 3 && c != "~"; },
                               .fits = [](std::string_view part) { return part.size() < 60; }});
  std::vector<AlignedText> copies;
  for (const Sentence& sentence : passage.sentences()) {
    AlignedText& copy = copies.emplace_back(AlignedText{sentence.text});
    for (const Term& term : sentence.terms) copy.terms.push_back(term.source);
    for_each_part(copy.text, ' ', [&](std::string_view word) {
      const std::size_t begin = word.data() - copy.text.data();
      copy.source_words.push_back({begin, begin + word.size()});
    });
    copy.target_words = copy.source_words;
    const std::size_t words = copy.source_words.size();
    copy.weights.assign(words * words, 1.0F / float(words));
  }
  return passage.join(copies);
}

void passages(std::string_view bytes) {
  if (valid_utf8_length(bytes) == bytes.size() && bytes.find('\0') == std::string_view::npos)
    expect_text(through_passage(bytes));
}

void edit_document(std::string_view bytes, std::initializer_list<const char*> formats) {
  const MemoryFile file(bytes);
  for (const char* format : formats)
    refusals_allowed([&] {
      const EditedCopy copy = read_document(open_document(file.path(), format));
      std::vector<TargetText> targets;
      for (const SourceText& source : copy.texts())
        targets.push_back({through_passage(source.text)});
      if (const std::string result = copy.result(targets); !result.starts_with("PK"))
        expect_text(result);
    });
}

// The bytes are tried as the archive, and as its main part.
void docx(std::string_view bytes) {
  edit_document(bytes, {"docx"});
  edit_document(zipped({{"word/document.xml", std::string(bytes)}}), {"docx"});
}

// The checksum is made right, so that the damage gets past it.
void archive(std::string_view bytes) {
  constexpr std::size_t kDigitsAt = 37;
  constexpr std::size_t kDigits = 16;
  std::string signed_bytes(bytes);
  if (bytes.size() > kDigitsAt + kDigits)
    signed_bytes.replace(kDigitsAt, kDigits,
                         fmt::format("{:016x}", Checksum::of(bytes.substr(kDigitsAt + kDigits))));
  const MemoryFile file(signed_bytes);
  refusals_allowed([&] {
    const Dataset data(file.path());
    data.train_pairs(0, data.train_size());
  });
  refusals_allowed([&] {
    static const std::unique_ptr<Backend> cpu = open_cpu(1);
    ModelFile(file.path()).load(*cpu);
  });
}

// As a bare pickle too, since a zip archive's checksums keep damage from reaching its own.
void torch(std::string_view bytes) {
  const MemoryFile file(bytes);
  refusals_allowed([&] { read_opennmt_py(file.path(), {.pretokenized = true}); });
  refusals_allowed([&] { Pickles("pickle").read(bytes)["opt"].to_string(); });
}

}  // namespace

const std::map<std::string, void (*)(std::string_view)>& fuzz_targets() {
  static const std::map<std::string, void (*)(std::string_view)> targets = {
      {"lines", lines},
      {"config", config},
      {"vectors", vectors},
      {"tables", [](std::string_view bytes) { read_corpus(bytes, {"", "tsv", "csv", "jsonl"}); }},
      {"xml", [](std::string_view bytes) { read_corpus(bytes, {"tmx", "xliff"}); }},
      {"po", [](std::string_view bytes) { read_corpus(bytes, {"po"}); }},
      {"documents", [](std::string_view bytes) { edit_document(bytes, {"po", "xliff"}); }},
      {"html", [](std::string_view bytes) { edit_document(bytes, {"html"}); }},
      {"markdown", [](std::string_view bytes) { edit_document(bytes, {"markdown"}); }},
      {"subtitles", [](std::string_view bytes) { edit_document(bytes, {"srt", "webvtt"}); }},
      {"strings", [](std::string_view bytes) { edit_document(bytes, {"json", "android"}); }},
      {"docx", docx},
      {"passage", passages},
      {"columns", columns},
      {"frames", frames},
      {"tokenizer", tokenizer},
      {"torch", torch},
      {"archive", archive}};
  return targets;
}

}  // namespace onmt::testing
