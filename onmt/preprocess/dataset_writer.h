#pragma once

#include <span>
#include <string>

#include "onmt/formats/pair_stream.h"
#include "onmt/io/archive.h"
#include "onmt/preprocess/scratch_file.h"
#include "onmt/text/codec.h"

namespace onmt {

// Gathers a data set's arrays in scratch files, so that its size does not weigh on memory.
class DatasetWriter {
 public:
  // Of a pair without source ids, only the target is stored.
  explicit DatasetWriter(const std::string& output_prefix);

  void add_train(const SentencePair& pair) { train_.add(pair); }
  // The pair's target text becomes its reference.
  void add_valid(const SentencePair& pair);

  // The caller commits the file.
  void write(const BySide<Codec>& codecs, OutputFile& file);

 private:
  template <class T>
  class Sequences {
   public:
    explicit Sequences(const std::string& output_prefix);
    void add(std::span<const T> sequence);
    bool is_empty() const { return values_.size() == 0; }
    void store(ArchiveWriter& archive, const std::string& name);

   private:
    void add_offset();

    ScratchFile values_;
    ScratchFile offsets_;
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
