#pragma once

#include <deque>
#include <string>

#include "onmt/formats/corpus_format.h"
#include "onmt/formats/xml_stream.h"

namespace onmt {

// The base of the TMX and XLIFF readers. It collects a segment's text without inline markup.
class XmlPairs : public PairStream, protected XmlStream {
 public:
  explicit XmlPairs(CorpusFile& file) : XmlStream(std::move(file.text), file.name) {}

  bool next(SentencePair& pair) final;

 protected:
  virtual void on_start(const Element& element) = 0;
  virtual void on_end(std::string_view name) = 0;

  // Call from on_start() to collect the element's text in `text`, without inline markup.
  void capture(std::string& text);
  void emit(SentencePair pair) { ready_.push_back(std::move(pair)); }

 private:
  void element_started(const Element& element) final;
  void element_ended(std::string_view element) final;
  void text_found(std::string_view text) final;

  std::deque<SentencePair> ready_;
  std::string* captured_ = nullptr;
  std::size_t captured_depth_ = 0;
  std::size_t code_depth_ = 0;
  std::string code_;            // The first bytes of the skipped markup, to find <br>.
  std::size_t part_depth_ = 0;  // The depth of the open <mrk mtype="seg">, or 0.
  std::size_t part_start_ = 0;
  bool lacks_a_part_ = false;
};

}  // namespace onmt
