// A JSON file of strings, as i18next, Flutter and browser extensions have. Keys are not translated.
#include <nlohmann/json.hpp>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/document.h"
#include "onmt/documents/span_syntax.h"

namespace onmt {
namespace {

// Tells how far the parser has read, which the parser itself does not.
struct TrackedIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return **position; }
  TrackedIterator& operator++() {
    ++*position;
    return *this;
  }
  bool operator==(const TrackedIterator& other) const { return *position == *other.position; }

  const char** position;
};

class JsonStrings : public nlohmann::json::json_sax_t {
 public:
  struct Entry {
    TextSpan span;  // With the quotation marks.
    std::string text;
    bool is_message;  // It is the member "message" of an object in the root.
  };

  JsonStrings(const Document& document, EditedCopy& copy)
      : name_(document.name), copy_(copy), position_(copy.original().data()) {
    const char* end = position_ + copy.original().size();
    nlohmann::json::sax_parse(TrackedIterator{&position_}, TrackedIterator{&end}, this,
                              nlohmann::json::input_format_t::json, /*strict=*/true,
                              /*ignore_comments=*/true);
  }

  // A browser extension's file has notes for translators beside each message.
  bool has_only_messages() const { return root_members_ > 0 && messages_ == root_members_; }

  bool string(string_t& text) override {
    const std::string& json = copy_.original();
    const auto end = std::size_t(position_ - json.data());
    std::size_t begin = json.rfind('"', end - 2);
    while (begin > 0 && json[begin - 1] == '\\') begin = json.rfind('"', begin - 1);
    const bool is_message = path_.size() == 2 && path_[1] == "message";
    messages_ += is_message ? 1 : 0;
    // Keys such as "@title" and "$schema" hold data about the file.
    if (std::ranges::none_of(path_, [](const std::string& key) {
          return key.starts_with('@') || key.starts_with('$');
        }))
      entries.push_back({{begin, end}, std::move(text), is_message});
    return true;
  }
  bool key(string_t& key) override {
    root_members_ += path_.size() == 1 ? 1 : 0;
    path_.back() = std::move(key);
    return true;
  }
  bool start_object(std::size_t) override { return descend(); }
  bool start_array(std::size_t) override { return descend(); }
  bool end_object() override { return ascend(); }
  bool end_array() override { return ascend(); }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception&) override {
    throw InputError(
        "{}:{}: this is not one JSON value. Look there for a missing or extra comma, quotation "
        "mark or "
        "bracket; or, for lines of text, add -input_format text.",
        name_, line());
  }

  std::vector<Entry> entries;

 private:
  Index line() const {
    return copy_.line_at(std::max<Index>(position_ - copy_.original().data() - 1, 0));
  }
  bool descend() {
    constexpr std::size_t kMaxDepth = 256;
    if (path_.size() == kMaxDepth)
      throw InputError("{}:{}: values nest more than {} deep. Check the file.", name_, line(),
                       kMaxDepth);
    path_.emplace_back();
    return true;
  }
  bool ascend() {
    path_.pop_back();
    return true;
  }

  const std::string& name_;
  EditedCopy& copy_;
  const char* position_;
  std::vector<std::string> path_;
  Index root_members_ = 0;
  Index messages_ = 0;
};

void edit_json(const Document& document, EditedCopy& copy) {
  const JsonStrings strings(document, copy);
  for (const JsonStrings::Entry& entry : strings.entries) {
    if (!has_letter(entry.text) || is_identifier(entry.text) ||
        entry.text.find('\0') != std::string::npos ||
        (strings.has_only_messages() && !entry.is_message))
      continue;
    copy.replace(entry.span, {{entry.text}}, [](std::span<const TargetText> found) {
      return nlohmann::json(found[0].text)
          .dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
    });
  }
}

bool starts_as_json(std::string_view start) {
  SyntaxCursor cursor(start, 0);
  const auto take = [&](std::string_view text) {
    cursor.take_all_of(SyntaxCursor::kSpaces);
    return cursor.take(text);
  };
  take("[");
  return take("{") && take("\"") && cursor.take_until("\"\n") && take("\"") && take(":");
}

}  // namespace

const DocumentFormat kJsonDocument = {.name = "json",
                                      .extensions = " json arb ",
                                      .edit = edit_json,
                                      .has_signature = starts_as_json,
                                      .holds_messages = true};

}  // namespace onmt
