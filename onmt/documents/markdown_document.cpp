// Translates the inline content of each Markdown block, and the text in its blocks of HTML.
#include <md4c.h>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/html_document.h"
#include "onmt/documents/markdown_extensions.h"

namespace onmt {
namespace {

// The size of the YAML or TOML at the start, with its fences.
std::size_t front_matter_size(std::string_view markdown) {
  const std::string fence(markdown.substr(0, markdown.find_first_of("\r\n")));
  if (fence != "---" && fence != "+++") return 0;
  const std::size_t end = markdown.find("\n" + fence);
  return end == std::string_view::npos ? 0 : end + 1 + fence.size();
}

class MarkdownEditor {
 public:
  MarkdownEditor(const Document& document, EditedCopy& copy)
      : document_(document), copy_(copy), markdown_(copy.original()) {}

  void edit() {
    const MD_PARSER parser{
        .flags = MD_FLAG_TABLES | MD_FLAG_STRIKETHROUGH | MD_FLAG_TASKLISTS,
        .enter_block = guarded<&MarkdownEditor::enter_block>,
        .leave_block = guarded<&MarkdownEditor::leave_block>,
        .enter_span = guarded<&MarkdownEditor::enter_span>,
        .leave_span = guarded<&MarkdownEditor::leave_span>,
        .text = [](MD_TEXTTYPE type, const char* text, MD_SIZE size, void* self) {
          std::string_view view(text, size);
          return guarded<&MarkdownEditor::take_text>(type, &view, self);
        }};
    std::string_view body = markdown_.substr(markdown_.starts_with("\uFEFF") ? 3 : 0);
    body.remove_prefix(front_matter_size(body));
    const int status = md_parse(body.data(), MD_SIZE(body.size()), &parser, this);
    if (failure_) std::rethrow_exception(failure_);
    if (status != 0) throw std::bad_alloc();
  }

 private:
  using Type = MarkdownEvent::Type;

  // No exception may pass through the parser's C.
  template <auto kMember, class Kind>
  static int guarded(Kind kind, void* detail, void* self) {
    auto& editor = *static_cast<MarkdownEditor*>(self);
    try {
      if (!editor.failure_) (editor.*kMember)(kind, detail);
    } catch (...) {
      editor.failure_ = std::current_exception();
    }
    return editor.failure_ ? -1 : 0;
  }

  void enter_block(MD_BLOCKTYPE type, void* /*detail*/) {
    end_block();
    block_ = type;
  }

  void leave_block(MD_BLOCKTYPE /*type*/, void* /*detail*/) {
    end_block();
    block_ = MD_BLOCK_LI;  // Only an item of a tight list has text after a block.
  }

  void end_block() {
    // HTML in a quotation has marks between its lines, which its translation would lose.
    if (html_.size() > 0 && is_html_whole_) edit_html(document_, html_, copy_);
    if (block_ == MD_BLOCK_TD || block_ == MD_BLOCK_TH)
      edit_markdown_inlines(events_, /*is_table_cell=*/true, copy_);
    else
      edit_markdown_paragraph(events_, copy_);
    events_.clear();
    html_ = {};
    is_html_whole_ = true;
  }

  static MarkdownEvent::Span span_of(MD_SPANTYPE type) {
    using enum MarkdownEvent::Span;
    if (type == MD_SPAN_A || type == MD_SPAN_IMG) return type == MD_SPAN_A ? link : image;
    return type == MD_SPAN_EM ? emphasis : type == MD_SPAN_STRONG ? strong : strikethrough;
  }

  void enter_span(MD_SPANTYPE type, void* /*detail*/) {
    if (type == MD_SPAN_CODE) code_ = {};
    if (type != MD_SPAN_CODE) events_.push_back({.type = Type::enter, .span = span_of(type)});
  }

  void leave_span(MD_SPANTYPE type, void* /*detail*/) {
    if (type == MD_SPAN_CODE) {
      if (code_.size() > 0) events_.push_back({Type::code, with_backticks(code_)});
    } else if (type == MD_SPAN_A && ends_in_autolink()) {
      const TextSpan address = events_.back().source;
      events_.pop_back();
      events_.back() = {Type::code, {address.begin - 1, address.end + 1}};
    } else {
      events_.push_back({.type = Type::leave, .span = span_of(type)});
    }
  }

  bool ends_in_autolink() const {
    if (events_.size() < 2 || events_[events_.size() - 2].type != Type::enter) return false;
    const TextSpan text = events_.back().source;
    return events_.back().type == Type::text && character_before(markdown_, text.begin) == '<' &&
           character_at(markdown_, text.end) == '>';
  }

  TextSpan with_backticks(TextSpan code) const {
    const std::size_t opening_end = markdown_.rfind('`', code.begin - 1) + 1;
    const std::size_t begin = markdown_.find_last_not_of('`', opening_end - 1) + 1;
    const std::size_t closing = std::min(markdown_.find('`', code.end), markdown_.size());
    const std::size_t end = std::min(markdown_.find_first_not_of('`', closing), markdown_.size());
    return {std::max(begin, opening_end - std::min(opening_end, end - closing)), end};
  }

  void take_text(MD_TEXTTYPE type, void* detail) {
    const std::string_view text = *static_cast<std::string_view*>(detail);
    if (block_ == MD_BLOCK_CODE) return;
    if (type == MD_TEXT_BR || type == MD_TEXT_SOFTBR)
      return events_.push_back({type == MD_TEXT_BR ? Type::hard_break : Type::soft_break});
    // The parser makes up some white space, which then lies outside the document.
    if (std::less()(text.data(), markdown_.data()) ||
        !std::less()(text.data(), markdown_.data() + markdown_.size()))
      return;
    const auto begin = std::size_t(text.data() - markdown_.data());
    const TextSpan span{begin, begin + text.size()};
    const auto extend = [&](TextSpan& whole) {
      whole = {whole.size() > 0 ? whole.begin : begin, span.end};
    };
    if (block_ == MD_BLOCK_HTML) {
      is_html_whole_ = is_html_whole_ &&
                       (html_.size() == 0 || is_blank(TextSpan{html_.end, begin}.of(markdown_)));
      extend(html_);
    } else if (type == MD_TEXT_CODE) {
      extend(code_);
    } else if (type == MD_TEXT_HTML && !text.starts_with('<') && !events_.empty() &&
               events_.back().type == Type::tag) {
      extend(events_.back().source);
    } else {
      events_.push_back({type == MD_TEXT_HTML     ? Type::tag
                         : type == MD_TEXT_ENTITY ? Type::entity
                                                  : Type::text,
                         span});
    }
  }

  const Document& document_;
  EditedCopy& copy_;
  std::string_view markdown_;
  std::exception_ptr failure_;
  MD_BLOCKTYPE block_ = MD_BLOCK_DOC;
  std::vector<MarkdownEvent> events_;
  TextSpan code_;
  TextSpan html_;
  bool is_html_whole_ = true;
};

}  // namespace

const DocumentFormat kMarkdownDocument = {.name = "markdown",
                                          .extensions = " md markdown ",
                                          .edit = [](const Document& document, EditedCopy& copy) {
                                            MarkdownEditor(document, copy).edit();
                                          }};

}  // namespace onmt
