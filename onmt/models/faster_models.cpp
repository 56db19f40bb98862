// onmt-model quantize and shortlist, which make a translation model faster.
#include <algorithm>
#include <set>

#include "onmt/base/log.h"
#include "onmt/data/dataset.h"
#include "onmt/device/device.h"
#include "onmt/models/model_tools.h"
#include "onmt/models/quantization.h"

namespace onmt {
namespace {

// Takes runs of pairs from all over the data set, since its corpora are stored one after another.
std::vector<TokenPair> spread_sample(const Dataset& data, Index max_pairs) {
  const Index size = data.train_size();
  if (size <= max_pairs) return data.train_pairs(0, size);
  const Index runs = std::min<Index>(max_pairs, 1000);
  std::vector<TokenPair> pairs;
  for (Index run = 0; run < runs; ++run)
    std::ranges::move(data.train_pairs(size * run / runs, max_pairs / runs),
                      std::back_inserter(pairs));
  return pairs;
}

void log_coverage(const Shortlist& list, const Corpus& valid, Index vocabulary) {
  Index tokens = 0, covered = 0, listed = 0;
  for (Index i = 0; i < valid.size(); ++i) {
    const std::vector<TokenId> more = list.more_for(valid.source(i), {});
    listed += std::ssize(more) + std::ssize(list.frequent());
    tokens += std::ssize(valid.target(i));
    covered += std::ranges::count_if(valid.target(i), [&](TokenId word) {
      return std::ranges::binary_search(more, word) ||
             std::ranges::binary_search(list.frequent(), word);
    });
  }
  log::info(
      "A validation sentence's shortlist has {} of the {} words, and {:.1f}% of its reference's.",
      listed / valid.size(), vocabulary, 100 * double(covered) / double(tokens));
}

}  // namespace

void QuantizeOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("model", model, kModelHelp).model().positional().required();
  output.describe(v, "Where the result goes. By default, the file's name with _int8.");
}

void quantize_model(const QuantizeOptions& options) {
  const ModelFile file(options.model);
  file.expect_type(ModelType::seq2seq);
  if (file.is_int8())
    throw InputError("'{}' is quantised already. Use it as it is.", file.archive().path());
  OutputFile output = options.output.or_beside(file.archive().path(), "_int8").open();

  const std::unique_ptr<Backend> host = open_cpu(1);
  const std::unique_ptr<Model> model = file.declare(*host);
  std::set<std::string> matrices;
  for (const Parameter& p : model->parameters().parameters())
    if (is_quantizable(p)) matrices.insert(p.name());

  ArchiveWriter archive =
      copy_of_model(file, [&](const std::string& name) { return matrices.contains(name); });
  archive.set_metadata("version", std::to_string(kInt8ModelFormat.version));
  archive.set_metadata("quantization", "int8");
  for (const Parameter& p : model->parameters().parameters())
    if (is_quantizable(p)) add_quantized(archive, file.archive(), p);
  save_model(archive, output);
}

void ShortlistOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("model", model, kModelHelp).model().positional().required();
  v("data", data, "The model's training data, or other data with the same vocabularies.")
      .required();
  output.describe(v, "Where the result goes. By default, the file's name with _shortlist.");
  v.group("Shortlist");
  v("frequent_words", sizes.frequent_words, "Target words that every sentence may use.",
    at_least(0));
  v("translations", sizes.translations, "Translations that each source word adds to the shortlist.",
    between(1, 1000));
  v("max_pairs", max_pairs, "Learn from at most this many pairs.", between(1, 1e9));
}

void add_shortlist(const ShortlistOptions& options) {
  const ModelFile file(options.model);
  file.expect_type(ModelType::seq2seq);
  file.check();
  Dataset data(options.data);
  OutputFile output = options.output.or_beside(file.archive().path(), "_shortlist").open();

  const Codec source = Codec::load(file.archive(), "source");
  const Codec target = Codec::load(file.archive(), "target");
  if (source.input_form().frame_size > 0)
    throw InputError("'{}' reads vectors, and a shortlist follows from source words.",
                     file.archive().path());
  if (data.can_recode({source, target}))
    data.recode({source, target});
  else if (!(source.vocabulary() == data.source_codec().vocabulary()) ||
           !(target.vocabulary() == data.target_codec().vocabulary()))
    throw InputError(
        "'{}' has other vocabularies than '{}'. Prepare it with 'onmt-preprocess -vocab_from "
        "MODEL'.",
        data.path(), file.archive().path());

  const Shortlist list =
      Shortlist::learn(spread_sample(data, options.max_pairs), source, target, options.sizes);
  data.check_integrity(/*waits=*/true);
  log_coverage(list, data.valid(), target.vocabulary().size());
  ArchiveWriter archive = copy_of_model(
      file, [](const std::string& name) { return name.starts_with(Shortlist::kArrayPrefix); });
  list.store(archive);
  save_model(archive, output);
}

}  // namespace onmt
