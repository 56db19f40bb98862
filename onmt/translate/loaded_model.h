#pragma once

#include "onmt/base/log.h"
#include "onmt/checks/fast_paths.h"
#include "onmt/device/device.h"
#include "onmt/models/model_file.h"

namespace onmt {

// A tagger or a language model, loaded onto the one device that the options name.
template <class Kind>
class LoadedModel {
 public:
  LoadedModel(const ModelFile& file, const DeviceOptions& device) {
    file.expect_type(Kind::kType);
    if (device.gpuid.size() > 1)
      throw InputError("This program uses one GPU. Give -gpuid one number.");
    backend_ = std::move(open_devices(device, file.weight_count() * Index(sizeof(float)))[0]);
    checks::drop_unfit_persistent_rnn(*backend_, file.architecture());
    model_ = file.load_as<Kind>(*backend_);
    log::info("Loaded '{}' on {}", file.archive().path(), backend_->description());
  }

  const Kind& operator*() const { return *model_; }
  const Kind* operator->() const { return model_.get(); }

 private:
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Kind> model_;
};

}  // namespace onmt
