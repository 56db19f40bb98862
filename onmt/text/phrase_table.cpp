#include "onmt/text/phrase_table.h"

#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/io/line_reader.h"
#include "onmt/text/tokenizer.h"

namespace onmt {

PhraseTable read_phrase_table(const std::string& path, const ReadOptions& options) {
  constexpr std::string_view kBar = "|||";
  LineReader reader(path, options);
  PhraseTable table;
  Index phrases = 0;
  for (std::string line; reader.next(line);) {
    if (is_blank(line)) continue;
    const std::size_t bar = line.find(kBar);
    const std::string source = normalized(line.substr(0, bar));
    if (bar == std::string::npos || source.empty()) {
      reader.reject("expected 'source|||target'. Correct the line.");
      continue;
    }
    const std::size_t start = bar + kBar.size();  // Moses's scores may follow another bar.
    table.try_emplace(source, normalized(line.substr(start, line.find(kBar, start) - start)));
    phrases += source.find(' ') != std::string::npos ? 1 : 0;
  }
  if (phrases > 0)
    log::warning("{} entries of '{}' have several source words, and so match no token.", phrases,
                 path);
  return table;
}

}  // namespace onmt
