// onmt-model embeddings.
#include "onmt/models/model_tools.h"
#include "onmt/models/parameter_io.h"

namespace onmt {

void ExportOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("model", model, kModelHelp).model().required();
  v("output", output, "Where the vectors go; - is standard output.");
  v("side", side, "The side whose embeddings are written.",
    Choices<Side>{{"source", kSource}, {"target", kTarget}});
  v("format", format, "The file format. word2vec is also fastText's; glove has no header line.",
    Choices<VectorFormat>{{"word2vec", VectorFormat::word2vec},
                          {"word2vec-bin", VectorFormat::word2vec_binary},
                          {"glove", VectorFormat::glove}});
}

void export_embeddings(const ExportOptions& options) {
  const ModelFile file(options.model);
  const Archive& archive = file.archive();
  refuse_int8(archive);

  const Architecture a = file.architecture();
  const std::string side = kSideNames[a.has_encoder() ? options.side : kTarget];
  const std::string name = (a.share_embeddings ? "shared" : side) + "_embedding";
  if (!archive.contains(name))
    throw InputError("'{}' has no {} embeddings. Check -side.", archive.path(), side);
  const Codec codec = Codec::load(archive, side);
  const Vocabulary& vocabulary = codec.vocabulary();
  const std::span<const float> values = archive.array<float>(name);
  const Index dimension = std::ssize(values) / vocabulary.size();
  if (archive.shape(name) != std::vector{vocabulary.size(), dimension})
    throw archive.damaged(fmt::format("'{}' does not fit its vocabulary", name));

  OutputFile output(options.output);
  output.write(vectors_header(options.format, vocabulary.size(), dimension));
  for (TokenId id = 0; id < vocabulary.size(); ++id)
    output.write(vector_entry(options.format, vocabulary.token(id),
                              values.subspan(id * dimension, dimension)));
  output.commit();
}

}  // namespace onmt
