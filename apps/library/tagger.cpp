#include "apps/library/hosted_model.h"
#include "onmt/base/unicode.h"
#include "onmt/search/tagging.h"

namespace onmt::v1 {

struct Tagger::State : library::HostedModel<onmt::Tagger> {
  using HostedModel::HostedModel;
};

Tagger::Tagger(const std::filesystem::path& model, const Options& options) {
  library::guarded({}, [&](library::Call& call) {
    state_ = std::make_shared<State>(library::HostOptions::read(call, model, options));
    library::refuse_vector_input(state_->model->source_codec());
  });
}

std::vector<Texts> Tagger::tag(const Texts& texts, const std::stop_token& stop) const {
  return library::guarded(stop, [&](library::Call&) {
    const onmt::Tagger& model = *state_->model;
    const auto lock = library::lock_unless_stopped(state_->mutex);
    std::vector<Texts> tags;
    state_->for_each_batch(texts, model.source_codec(), [&](std::span<const EncodedText> batch) {
      for (const std::string& line : tag_texts(state_->ctx, model, batch, state_->batch_size)) {
        Texts& own = tags.emplace_back();
        for_each_part(line, ' ', [&](std::string_view one) { own.emplace_back(one); });
      }
    });
    return tags;
  });
}

}  // namespace onmt::v1
