#pragma once

#include <span>
#include <string>

#include "onmt/formats/pair_stream.h"
#include "onmt/io/archive.h"
#include "onmt/preprocess/scratch_file.h"
#include "onmt/text/codec.h"

namespace onmt {

// Collects a data set's arrays in scratch files, so that the data set need not fit in memory.
class DatasetWriter {
 public:
  // For a pair without source ids, only the target is stored.
  explicit DatasetWriter(const std::string& output_prefix);

  void add_train(const SentencePair& pair) { train_.add(pair); }
  // The pair's target text becomes its reference.
  void add_valid(const SentencePair& pair);

  // The caller commits the file.
  void write(const BySide<Codec>& codecs, OutputFile& file);

 private:
  // Writes a Ragged<T>: all values end to end, and the offset at which each sequence starts.
  template <class T>
  struct Sequences {
    explicit Sequences(const std::string& output_prefix)
        : values(output_prefix), offsets(output_prefix) {
      add_offset();
    }
    void add(std::span<const T> sequence) {
      values.write(sequence);
      add_offset();
    }
    void add_offset() {
      const Index offset = values.size() / kElementType<T>.size;
      offsets.write(std::span(&offset, 1));
    }
    bool is_empty() const { return values.size() == 0; }
    void store(ArchiveWriter& archive, const std::string& name);

    ScratchFile values;
    ScratchFile offsets;
  };

  struct Pairs {
    explicit Pairs(const std::string& output_prefix);
    void add(const SentencePair& pair);
    void store(ArchiveWriter& archive, const std::string& name);

    BySide<Sequences<TokenId>> sides;
    BySide<ScratchFile> features;
    ScratchFile lines;
    ScratchFile frames;
    Sequences<char> surface_forms;
  };

  Pairs train_;
  Pairs valid_;
  Sequences<char> references_;
};

}  // namespace onmt
