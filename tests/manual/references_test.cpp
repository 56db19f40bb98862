// What the manual points to exists: pages, headings, files, flags and messages.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "onmt/base/unicode.h"
#include "tests/manual/page.h"

namespace onmt::testing {
namespace {

namespace fs = std::filesystem;

// As GitHub makes them from headings.
std::set<std::string> anchors_of(const ManualPage& page) {
  std::set<std::string> anchors;
  for (const std::string& line : lines_of(page.prose)) {
    if (!line.starts_with('#')) continue;
    std::string anchor = replaced(to_lower(line.substr(line.find(' ') + 1)), " ", "-");
    std::erase_if(anchor, [](unsigned char c) { return std::ispunct(c) && c != '-' && c != '_'; });
    anchors.insert(anchor);
  }
  return anchors;
}

std::vector<std::string> shell_words(std::string_view text) {
  std::vector<std::string> words;
  for_each_part(with_single_spaces(text), ' ',
                [&](std::string_view word) { words.emplace_back(word); });
  return words;
}

// Without its dash and what follows its name. Empty if the word is no flag.
std::string flag_in(const std::string& word) {
  if (word.size() < 2 || word[0] != '-' || std::islower(word[1]) == 0) return "";
  return {word.begin() + 1, std::find_if(word.begin() + 1, word.end(), [](unsigned char c) {
            return std::isalnum(c) == 0 && c != '_';
          })};
}

// By program, and under "" those of all. A test holds the reference equal to the programs' help.
std::map<std::string, std::set<std::string>> flags_by_program() {
  std::map<std::string, std::set<std::string>> flags;
  std::string program;
  for (const std::string& line : lines_of(read_file(source_path("docs/options.md")))) {
    if (line.starts_with("## ")) program = shell_words(line).at(1);
    if (!line.starts_with("| `-")) continue;
    const std::string aliases = line.substr(std::min(line.rfind(" Also -"), line.size()));
    for (const std::string& word : shell_words(enclosed(line, "`", "`").at(0) + aliases))
      for (const std::string& key : {program, std::string()}) flags[key].insert(flag_in(word));
  }
  return flags;
}

// The C++ in these folders, with neighbouring string literals joined.
std::string source_text(const std::vector<std::string>& folders) {
  std::string text;
  for (const std::string& folder : folders)
    for (const auto& file : fs::recursive_directory_iterator(source_path(folder))) {
      if (file.path().extension() != ".cpp" && file.path().extension() != ".h") continue;
      for (const std::string& line : lines_of(read_file(file.path()))) {
        const std::size_t indent = line.find_first_not_of(' ');
        if (text.ends_with('"') && indent != std::string::npos && line[indent] == '"')
          text.replace(text.size() - 1, 1, line.substr(indent + 1));
        else
          text += "\n" + line;
      }
    }
  return text;
}

// In a quotation, "…" stands for any text.
bool holds_quotation(std::string_view line, const std::string& quotation) {
  std::size_t at = 0;
  for_each_part(replaced(quotation, "…", "\n"), '\n', [&](std::string_view part) {
    at = line.find(part, at);
    if (at != std::string::npos) at += part.size();
  });
  return at != std::string::npos;
}

TEST(Manual, LinksLeadToFilesAndHeadings) {
  for (const ManualPage& page : manual_pages())
    for (const std::string& link : page.links()) {
      if (link.starts_with("http")) continue;
      const std::string name = link.substr(0, link.find('#'));
      const fs::path target = name.empty() ? page.path : page.path.parent_path() / name;
      if (!fs::exists(target)) {
        ADD_FAILURE() << page.path << " links to " << link;
      } else if (name != link) {
        const ManualPage linked(fs::relative(target, source_path("")));
        EXPECT_THAT(anchors_of(linked), ::testing::Contains(link.substr(name.size() + 1)))
            << page.path << " links to " << link;
      }
    }
}

TEST(Manual, TheReadmeLinksToEveryPage) {
  const std::vector<std::string> links = ManualPage("README.md").links();
  for (const ManualPage& page : manual_pages()) {
    if (page.path.filename() == "README.md") continue;
    EXPECT_THAT(links, ::testing::Contains("docs/" + page.path.filename().string()));
  }
}

TEST(Manual, NamesOnlyScriptsAndTestsThatExist) {
  for (const ManualPage& page : manual_pages())
    for (const auto& texts : {page.commands, page.code_spans()})
      for (const std::string& text : texts)
        for (const std::string& word : shell_words(text)) {
          if (!word.starts_with("scripts/") && !word.starts_with("tests/")) continue;
          EXPECT_TRUE(fs::exists(source_path(word))) << page.path << " names " << word;
        }
}

TEST(Manual, CommandsUseTheirProgramsFlags) {
  const auto flags = flags_by_program();
  for (const ManualPage& page : manual_pages())
    for (const auto& texts : {page.commands, page.code_spans()})
      for (const std::string& text : texts) {
        std::string program;
        for (const std::string& word : shell_words(text)) {
          if (flags.contains(word)) program = word;
          if (word == "|" || word == "&&" || word == "#") program.clear();
          if (program.empty() || flag_in(word).empty()) continue;
          EXPECT_TRUE(flags.at(program).contains(flag_in(word)))
              << page.path << " gives " << program << " " << word;
        }
      }
}

TEST(Manual, NamesOnlyFlagsThatExist) {
  const std::set<std::string> ours = flags_by_program().at("");
  const std::string of_other_toolkits = source_text({"apps", "onmt/import"});
  for (const ManualPage& page : manual_pages()) {
    const bool names_others = page.path.stem() == "opennmt" || page.path.stem() == "import";
    for (const std::string& span : page.code_spans()) {
      if (!span.starts_with('-')) continue;
      for (const std::string& word : shell_words(span)) {
        const std::string flag = flag_in(word);
        // A name such as -tok_src_ stands for a family.
        const auto fits = [&](const std::string& name) {
          return flag.ends_with('_') ? name.starts_with(flag) : name == flag;
        };
        EXPECT_TRUE(flag.empty() || std::ranges::any_of(ours, fits) ||
                    (names_others && of_other_toolkits.find('"' + flag + '"') != std::string::npos))
            << page.path << " names " << word;
      }
    }
  }
}

TEST(Manual, TroubleshootingQuotesRealMessages) {
  const std::vector<std::string> source = lines_of(source_text({"apps", "onmt", "cuda"}));
  int quotations = 0;
  for (const std::string& row : lines_of(ManualPage("docs/troubleshooting.md").prose)) {
    if (row.starts_with("| Symptom |")) break;
    if (!row.starts_with("| `")) continue;
    for (const std::string& quotation : enclosed(row.substr(0, row.find(" | ")), "`", "`")) {
      ++quotations;
      EXPECT_TRUE(std::ranges::any_of(source, [&](const std::string& line) {
        return holds_quotation(line, quotation);
      })) << quotation;
    }
  }
  EXPECT_GT(quotations, 0);
}

}  // namespace
}  // namespace onmt::testing
