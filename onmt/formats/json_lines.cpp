// JSON Lines, with an object on each line, or one JSON array of objects. Nested keys are joined by
// dots.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/formats/columns.h"
#include "onmt/formats/corpus_format.h"

namespace onmt {
namespace {

using Json = nlohmann::ordered_json;

// Keeps a line's texts and nulls, without building its tree.
class TextFields : public Json::json_sax_t {
 public:
  Record names;
  Record texts;

  bool string(string_t& text) override { return add(std::move(text)); }
  bool null() override { return add(""); }
  bool key(string_t& key) override {
    path_.back() = to_nfc(key.substr(0, kLongestKey));
    return true;
  }
  bool start_object(std::size_t) override { return descend(""); }
  bool start_array(std::size_t) override { return !path_.empty() && descend("[]"); }
  bool end_object() override { return ascend(); }
  bool end_array() override { return ascend(); }

  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t&) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool parse_error(std::size_t, const std::string&, const Json::exception&) override {
    return false;
  }

 private:
  static constexpr std::size_t kMaxDepth = 32;
  static constexpr std::size_t kMaxTexts = 1000;
  static constexpr std::size_t kLongestKey = 200;

  bool descend(std::string name) {
    path_.push_back(std::move(name));
    return path_.size() <= kMaxDepth;
  }
  bool ascend() {
    path_.pop_back();
    return true;
  }
  bool add(std::string text) {
    if (std::ranges::count(path_, "[]") > 0) return true;
    names.push_back(fmt::to_string(fmt::join(path_, ".")));
    texts.push_back(std::move(text));
    return !path_.empty() && names.size() <= kMaxTexts;
  }

  Record path_;
};

class JsonLinesReader : public PairStream {
 public:
  explicit JsonLinesReader(CorpusFile& file)
      : keys_(wanted_columns(file.options.columns)),
        array_(file.start.starts_with('[') ? std::move(file.text) : nullptr),
        reader_(array_ ? LineReader(bytes_in_memory(""), file.name, file.reading) : file.lines()) {}

  bool next(SentencePair& pair) override {
    for (std::string line; array_ ? next_element(line, pair.line) : reader_.next(line);) {
      if (is_blank(line)) continue;
      if (!array_) pair.line = reader_.line_number();
      if (const std::string problem = read(line, pair); !problem.empty())
        reader_.reject(problem, pair.line);
      else
        return true;
    }
    return false;
  }

  BySide<std::string> side_names() const override { return keys_.value_or(BySide<std::string>{}); }

 private:
  // Cuts the array's next element out of the stream, so that the array is never held whole.
  bool next_element(std::string& element, Index& first_line) {
    element.clear();
    for (bool is_quoted = false, is_escaped = false; std::ssize(element) < kMaxLineBytes;) {
      if (taken_ == buffer_.size()) {
        buffer_ = pull_start(*array_, 1);
        taken_ = 0;
        if (buffer_.empty() && depth_ == 0) return false;
        if (buffer_.empty()) break;
      }
      const char c = buffer_[taken_++];
      line_ += c == '\n' ? 1 : 0;
      const int outer_depth = depth_;
      if (!is_quoted) depth_ += c == '{' || c == '[' ? 1 : c == '}' || c == ']' ? -1 : 0;
      if (c == '"' && !is_escaped) is_quoted = !is_quoted;
      is_escaped = c == '\\' && !is_escaped;
      if (outer_depth == 0 ||
          (element.empty() && std::string_view(" \t\r\n,]").find(c) != std::string_view::npos))
        continue;
      if (element.empty()) first_line = line_;
      element += c;
      if (depth_ <= 1 && !is_quoted) return true;
    }
    throw InputError("{}:{}: the array's element does not end. Check that the file is whole.",
                     reader_.name(), line_);
  }

  std::string read(const std::string& line, SentencePair& pair) {
    TextFields fields;
    if (!Json::sax_parse(line, &fields))
      return "expected a whole JSON object, nested at most 32 deep. Put each on a line of its own.";
    if (!keys_) choose_keys(fields.names);
    for (const Side side : kSides) {
      const std::string& key = (*keys_)[side];
      if (std::ranges::count(fields.names, key) != 1)
        return fmt::format(
            "expected one text under '{}', and found texts under: {:.200}. Check -columns.", key,
            fmt::to_string(fmt::join(fields.names, ", ")));
      pair.text[side] = fields.texts[std::ranges::find(fields.names, key) - fields.names.begin()];
      if (pair.text[side].find('\0') != std::string::npos) return "a text holds a NUL. Remove it.";
    }
    return "";
  }

  void choose_keys(const Record& names) {
    Record chosen;
    if (const auto usual = standard_columns(names))
      chosen = {names[(*usual)[kSource]], names[(*usual)[kTarget]]};
    for (const std::string& name : chosen.empty() ? names : Record{})
      if (names.size() == 2 || name.starts_with("translation.")) chosen.push_back(name);
    if (chosen.size() != 2 ||
        (std::ranges::any_of(chosen, is_metadata_name) && chosen[0].size() + chosen[1].size() > 4))
      throw InputError("'{}' has texts under: {:.200}. Choose two with -columns.", reader_.name(),
                       fmt::to_string(fmt::join(names, ", ")));
    keys_ = {chosen[0], chosen[1]};
    log::info("'{}': from '{}' to '{}'.", reader_.name(), chosen[0], chosen[1]);
  }

  std::optional<BySide<std::string>> keys_;
  std::unique_ptr<ByteSource> array_;  // Null for JSON Lines.
  LineReader reader_;                  // For an array, it only reports bad elements.
  std::string buffer_;
  std::size_t taken_ = 0;
  int depth_ = 0;
  Index line_ = 1;
};

}  // namespace

const CorpusFormat kJsonLines = {
    "jsonl",
    {"columns"},
    [](std::string_view start) {
      const std::string tight = replaced(with_single_spaces(start.substr(0, 100)), " ", "");
      return tight.starts_with("{\"") || tight.starts_with("[{\"") || start.starts_with("{\n");
    },
    open_as<JsonLinesReader>};

}  // namespace onmt
