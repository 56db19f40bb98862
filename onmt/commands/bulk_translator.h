// Translates a large text for training, in chunks that are kept on disk. A chunk's file is named by
// a checksum of its lines, the models and the search, so a job that is run again redoes only what
// is missing or has changed, and several processes can share one folder.
#pragma once

#include <filesystem>

#include "onmt/translate/pipeline.h"

namespace onmt {

using Chunk = std::vector<std::string>;

// Calls `visit` with the files' lines, a chunk at a time. Blank lines are left out.
void for_each_chunk(std::span<const std::string> paths, const ReadOptions& reading,
                    FunctionRef<void(const Chunk&)> visit);

class BulkTranslator {
 public:
  // Makes the folder if need be. `given` holds decoding options that override the model's.
  BulkTranslator(const PipelineOptions& options, const Settings& given,
                 std::filesystem::path folder);

  const LanguagePair& languages() const { return job_options_.direction->languages; }
  // The lines that were found on disk, and those that were translated, so far.
  Index reused() const { return reused_; }
  Index translated() const { return translated_; }

  // One line for each. It is empty if the translation failed a check or was cut short.
  Chunk operator()(const Chunk& lines);

 private:
  std::filesystem::path folder_;
  EnsembleFiles files_;
  Pipeline pipeline_;
  JobOptions job_options_;
  Index batch_size_;
  std::string identity_;
  Index reused_ = 0;
  Index translated_ = 0;
};

// The best translation of each line, or an empty line where `keeps` refuses it.
Chunk translate_lines(Pipeline& pipeline, const JobOptions& options, const Chunk& lines,
                      Index batch_size, FunctionRef<bool(const Translation&)> keeps);

// The direction for text in these languages. A model that does not know its own gets none.
std::shared_ptr<const Direction> direction_for(const Pipeline& pipeline,
                                               const LanguagePair& languages);

}  // namespace onmt
