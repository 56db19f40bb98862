#include "onmt/preprocess/dataset_writer.h"

#include <vector>

#include "onmt/data/dataset.h"

namespace onmt {
namespace {

template <class T>
void store_array(ArchiveWriter& archive, const std::string& name, ScratchFile& file) {
  const auto copy = [&file](const ArchiveWriter::Sink& sink) {
    std::vector<std::byte> piece(1 << 20);
    file.rewind();
    while (const std::size_t size = file.read(piece)) sink(std::span(piece).first(size));
  };
  archive.add(name, kElementType<T>, {file.size() / kElementType<T>.size}, copy);
}

}  // namespace

template <class T>
void DatasetWriter::Sequences<T>::store(ArchiveWriter& archive, const std::string& name) {
  store_array<T>(archive, name, values);
  store_array<Index>(archive, name + ".offsets", offsets);
}

DatasetWriter::Pairs::Pairs(const std::string& output_prefix)
    : sides{Sequences<TokenId>(output_prefix), Sequences<TokenId>(output_prefix)},
      features{ScratchFile(output_prefix), ScratchFile(output_prefix)},
      lines(output_prefix),
      frames(output_prefix),
      surface_forms(output_prefix) {}

void DatasetWriter::Pairs::add(const SentencePair& pair) {
  for (const Side side : kSides) {
    if (!pair.ids[side].empty()) sides[side].add(pair.ids[side]);
    if (!pair.features[side].empty()) features[side].write(std::span(pair.features[side]));
  }
  lines.write(std::span(&pair.line, 1));
  if (!pair.frames.empty()) frames.write(std::span(pair.frames));
  if (!pair.surface_form.empty()) surface_forms.add(pair.surface_form);
}

void DatasetWriter::Pairs::store(ArchiveWriter& archive, const std::string& name) {
  for (const Side side : kSides) {
    const std::string array = name + "." + kSideNames[side];
    if (!sides[side].is_empty()) sides[side].store(archive, array);
    if (features[side].size() > 0)
      store_array<TokenId>(archive, array + ".features", features[side]);
  }
  store_array<Index>(archive, name + ".lines", lines);
  if (frames.size() > 0) store_array<float>(archive, name + ".frames", frames);
  if (!surface_forms.is_empty()) surface_forms.store(archive, name + ".spellings");
}

DatasetWriter::DatasetWriter(const std::string& output_prefix)
    : train_(output_prefix), valid_(output_prefix), references_(output_prefix) {}

void DatasetWriter::add_valid(const SentencePair& pair) {
  valid_.add(pair);
  references_.add(pair.text[kTarget]);
}

void DatasetWriter::write(const BySide<Codec>& codecs, OutputFile& file) {
  ArchiveWriter archive(kDatasetFormat);
  for (const Side side : kSides) codecs[side].store(archive, kSideNames[side]);
  train_.store(archive, "train");
  valid_.store(archive, "valid");
  references_.store(archive, "valid.references");
  archive.write(file);
}

}  // namespace onmt
