#pragma once

#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "onmt/base/index.h"
#include "onmt/io/byte_source.h"

struct XML_ParserStruct;

namespace onmt {

// Whether the text is XML whose root element has that name.
bool has_root(std::string_view start, std::string_view name);

// A streaming XML parser over Expat, with limits on depth and size. It refuses custom entities, and
// never reads external files.
class XmlStream {
 public:
  XmlStream(std::unique_ptr<ByteSource> utf8, std::string name);
  XmlStream(const XmlStream&) = delete;
  XmlStream& operator=(const XmlStream&) = delete;
  virtual ~XmlStream() = default;

  // Parses the next chunk of the input.
  void feed();
  bool has_ended() const { return has_ended_; }

 protected:
  // Names come without a namespace prefix.
  struct Element {
    std::string_view name;
    std::string_view parent;
    const char** attributes;

    std::string_view attribute(std::string_view key) const;
  };

  virtual void element_started(const Element& element) = 0;
  virtual void element_ended(std::string_view element) = 0;
  virtual void text_found(std::string_view text) = 0;

  const std::string& name() const { return name_; }
  Index line() const;
  // The depth of the current element. The root has depth 1.
  std::size_t depth() const { return path_.size(); }
  // The byte range of the current tag. The range is empty at the end of an element like <a/>.
  std::size_t token_begin() const;
  std::size_t token_end() const;

 private:
  template <auto kMember, class... Args>
  static void guarded(void* self, Args... args);

  void start(const char* name, const char** attributes);
  void end(const char* name);
  void text(const char* data, int size);
  void refuse_entity(const char* entity);

  std::string name_;
  std::unique_ptr<ByteSource> source_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::exception_ptr failure_;  // No exception may pass through Expat's C.
  std::vector<std::string> path_;
  Index bytes_since_tag_ = 0;
  Index blank_lines_ = 0;  // Before the first tag.
  std::size_t blank_bytes_ = 0;
  bool has_started_ = false;
  bool has_ended_ = false;
};

}  // namespace onmt
