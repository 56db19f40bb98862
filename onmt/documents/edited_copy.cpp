#include "onmt/documents/edited_copy.h"

#include <algorithm>

#include "onmt/base/error.h"

namespace onmt {
namespace {

constexpr std::size_t kTextsInABatch = 2000;
constexpr std::size_t kMaxBytesHeld = 8 << 20;

class WatchedSource : public ByteSource {
 public:
  WatchedSource(std::unique_ptr<ByteSource> source, std::string& seen)
      : source_(std::move(source)), seen_(seen) {}

  bool pull(std::string& output) override {
    const std::size_t before = output.size();
    const bool has_more = source_->pull(output);
    seen_.append(output, before);
    return has_more;
  }

  bool is_ready() override { return source_->is_ready(); }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string& seen_;
};

}  // namespace

std::unique_ptr<ByteSource> EditedCopy::watch(std::unique_ptr<ByteSource> source) {
  return std::make_unique<WatchedSource>(std::move(source), held_);
}

void EditedCopy::replace(TextSpan span, std::string text) {
  replace(span, {}, [text = std::move(text)](std::span<const std::string>) { return text; });
}

void EditedCopy::replace(TextSpan span, std::vector<std::string> texts, Render render) {
  edits_.push_back({span, {texts_.size(), texts_.size() + texts.size()}, std::move(render)});
  std::ranges::move(texts, std::back_inserter(texts_));
}

void EditedCopy::settle(std::size_t position) {
  if (texts_.size() >= kTextsInABatch || position - written_ >= kMaxBytesHeld)
    write_up_to(position);
}

void EditedCopy::write_up_to(std::size_t position) {
  std::vector<std::string> translations;
  if (!texts_.empty()) translations = translate_(texts_);
  require(translations.size() == texts_.size(), "{} texts got {} translations", texts_.size(),
          translations.size());
  std::ranges::stable_sort(edits_, {}, [](const Edit& edit) { return edit.span.begin; });
  std::size_t done = written_;
  for (const Edit& edit : edits_) {
    require(done <= edit.span.begin && edit.span.end <= position, "edits of a document overlap");
    write_(bytes({done, edit.span.begin}));
    write_(edit.render(std::span(translations).subspan(edit.texts.begin, edit.texts.size())));
    done = edit.span.end;
  }
  write_(bytes({done, position}));
  held_.erase(0, position - written_);
  written_ = position;
  edits_.clear();
  texts_.clear();
}

}  // namespace onmt
