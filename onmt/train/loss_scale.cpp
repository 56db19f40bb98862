#include "onmt/train/loss_scale.h"

#include <array>

namespace onmt {
namespace {

constexpr float kInitialFactor = 1024;
constexpr const char* kArrayName = "training.loss_scale";

}  // namespace

LossScale::LossScale(Backend& backend) : backend_(backend) {
  if (backend.mode().precision != Precision::fp16) return;
  memory_ = Buffer::of_zeros(backend, 2);
  upload(backend, factor(), std::array{kInitialFactor});
}

void LossScale::adapt(Floats squared_norm) {
  if (state()) backend_.adapt_loss_scale({squared_norm, state()});
}

void LossScale::store(ArchiveWriter& archive) const {
  if (!state()) return;
  archive.add(kArrayName, kElementType<float>, {state().size()},
              [values = download(backend_, state())](const ArchiveWriter::Sink& sink) {
                sink(std::as_bytes(std::span(values)));
              });
}

void LossScale::load(const Archive& archive) {
  if (state() && archive.contains(kArrayName))
    upload(backend_, state(), archive.array<float>(kArrayName));
}

}  // namespace onmt
