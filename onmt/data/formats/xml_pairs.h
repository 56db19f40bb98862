#pragma once

#include <deque>
#include <string>
#include <vector>

#include "onmt/data/formats/corpus_format.h"

struct XML_ParserStruct;

namespace onmt {

// Whether the text is XML whose root element has that name.
bool has_root(std::string_view start, std::string_view name);

// What TMX and XLIFF share: streaming through Expat within fixed limits, and the text of a segment.
// Entities of the file's own are refused, and nothing outside it is ever read.
class XmlPairs : public PairStream {
 public:
  explicit XmlPairs(CorpusFile file);

  bool next(SentencePair& pair) final;

 protected:
  // Names come without a namespace prefix.
  struct Element {
    std::string_view name;
    std::string_view parent;
    const char** attributes;

    std::string_view attribute(std::string_view key) const;
  };

  virtual void on_start(const Element& element) = 0;
  virtual void on_end(std::string_view name) = 0;

  // From on_start(): the element's text goes to `text`, without the codes of its inline markup.
  void capture(std::string& text);
  void emit(SentencePair pair) { ready_.push_back(std::move(pair)); }
  Index line() const;
  const std::string& name() const { return name_; }

 private:
  template <auto kMember, class... Args>
  static void guarded(void* self, Args... args);

  void start(const char* name, const char** attributes);
  void end(const char* name);
  void text(const char* data, int size);
  void refuse_entity(const char* entity);
  void feed();

  std::string name_;
  std::unique_ptr<ByteSource> source_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::exception_ptr failure_;  // No exception may pass through Expat's C.
  std::deque<SentencePair> ready_;
  std::vector<std::string> path_;
  std::string* captured_ = nullptr;
  std::size_t captured_depth_ = 0;
  std::size_t code_depth_ = 0;
  std::string code_;            // The start of the markup that is being left out.
  std::size_t part_depth_ = 0;  // Of a sentence within the segment.
  std::size_t part_start_ = 0;
  bool lacks_a_part_ = false;
  Index bytes_since_tag_ = 0;
  Index blank_lines_ = 0;  // Before the first tag.
  bool has_started_ = false;
  bool has_ended_ = false;
};

}  // namespace onmt
