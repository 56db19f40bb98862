// What the source files of the OpenNMT-py importer share.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "onmt/import/imported_model.h"
#include "onmt/import/pickle.h"

namespace onmt {

// The options that OpenNMT-py trained a checkpoint with.
class CheckpointOptions {
 public:
  using Words = std::initializer_list<std::string_view>;

  CheckpointOptions(std::string path, const PickleValue& options)
      : path_(std::move(path)), options_(options) {}

  const std::string& path() const { return path_; }
  const PickleValue& operator[](std::string_view name) const { return options_[name]; }

  // The index of the option's value in `known`. An absent option gives 0; other values are refused.
  std::size_t choice(std::string_view name, Words known) const {
    if (options_[name].is_none()) return 0;
    const std::string value = options_[name].to_string();
    const auto found = std::ranges::find(known, value);
    if (found == known.end()) throw unrepresentable(path_, fmt::format("-{} {}", name, value));
    return found - known.begin();
  }

  // Refuses each of the options whose value is not None, False, 0 or an empty list.
  void refuse_any(Words names) const {
    for (const std::string_view name : names) choice(name, {"False", "0", "[]"});
  }

 private:
  std::string path_;
  const PickleValue& options_;
};

struct CheckpointText {
  Tokenizer source;
  Tokenizer target;
  bool source_has_end = false;
};

// Turns the checkpoint's transforms into tokenizers. `given` overrides the checkpoint's options.
CheckpointText opennmt_py_text(const CheckpointOptions& options, const ImportedTextOptions& given,
                               const Vocabulary& source_words, const Vocabulary& target_words);

// Imports a recurrent encoder, decoder and attention. model.set_words() must have been called.
void take_opennmt_py_rnn(StoredTensors& tensors, const CheckpointOptions& options,
                         ImportedModel& model);

}  // namespace onmt
