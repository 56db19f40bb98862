// What torch.save writes: a pickle, and the storages that its tensors refer to. Since PyTorch 1.6
// they are the members of a zip archive; before that, they followed each other.
#pragma once

#include "onmt/import/pickle.h"
#include "onmt/import/stored_tensors.h"
#include "onmt/io/mapped_file.h"

namespace onmt {

class TorchFile {
 public:
  explicit TorchFile(const std::string& path);

  const std::string& path() const { return path_; }
  const PickleValue& root() const { return *root_; }

  // Adds the entries of a state dictionary, each as `prefix` + its key.
  void add_tensors(const PickleValue& dictionary, const std::string& prefix,
                   StoredTensors& tensors) const;

 private:
  void read_zip(std::string_view bytes);
  void read_legacy(std::string_view bytes);
  StoredTensor tensor_of(const PickleValue& value, const std::string& name) const;

  std::string path_;
  std::shared_ptr<const MappedFile> file_;
  Pickles pickles_;
  const PickleValue* root_ = nullptr;
  std::map<std::string, std::string_view, std::less<>> storages_;
};

}  // namespace onmt
