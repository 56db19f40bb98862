#include "onmt/documents/edited_copy.h"

#include <algorithm>

#include "onmt/base/error.h"

namespace onmt {

Index EditedCopy::line_at(std::size_t position) {
  const TextSpan passed{std::min(position, counted_up_to_), std::max(position, counted_up_to_)};
  line_ += (position < counted_up_to_ ? -1 : 1) * std::ranges::count(passed.of(original_), '\n');
  counted_up_to_ = position;
  return line_;
}

void EditedCopy::replace(TextSpan span, std::string text) {
  replace(span, {}, [text = std::move(text)](std::span<const TargetText>) { return text; });
}

void EditedCopy::replace(TextSpan span, std::vector<SourceText> texts, Render render) {
  edits_.push_back({span, {texts_.size(), texts_.size() + texts.size()}, std::move(render)});
  for (SourceText& text : texts) {
    if (text.line == 0) text.line = line_at(span.begin);
    texts_.push_back(std::move(text));
  }
}

void EditedCopy::translate(TextSpan span, InlineContent content, Escape escape) {
  if (!content.has_words()) return;
  std::vector<SourceText> texts = {{content.text()}};
  replace(span, std::move(texts),
          [content = std::move(content), escape = std::move(escape)](auto translations) {
            return content.restored(translations[0].text, escape);
          });
}

std::string EditedCopy::result(std::span<const TargetText> translations) const {
  require(translations.size() == texts_.size(), "{} texts got {} translations", texts_.size(),
          translations.size());
  std::vector<const Edit*> in_order(edits_.size());
  std::ranges::transform(edits_, in_order.begin(), [](const Edit& edit) { return &edit; });
  std::ranges::stable_sort(in_order, {}, [](const Edit* edit) { return edit->span.begin; });
  std::string output;
  std::size_t done = 0;
  for (const Edit* edit : in_order) {
    require(done <= edit->span.begin, "edits of a document overlap");
    output += TextSpan{done, edit->span.begin}.of(original_);
    output += edit->render(translations.subspan(edit->texts.begin, edit->texts.size()));
    done = edit->span.end;
  }
  return output.append(original_, done);
}

}  // namespace onmt
