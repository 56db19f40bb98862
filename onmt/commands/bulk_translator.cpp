#include "onmt/commands/bulk_translator.h"

#include <fmt/format.h>

#include "onmt/base/checksum.h"
#include "onmt/base/unicode.h"
#include "onmt/io/line_reader.h"
#include "onmt/io/output_file.h"

namespace onmt {

void for_each_chunk(std::span<const std::string> paths, const ReadOptions& reading,
                    FunctionRef<void(const Chunk&)> visit) {
  constexpr std::size_t kLines = 2000;
  Chunk chunk;
  for (const std::string& path : paths) {
    LineReader reader(path, reading);
    for (std::string line; reader.next(line);) {
      if (!is_blank(line)) chunk.push_back(with_single_spaces(line));
      if (chunk.size() == kLines) visit(std::exchange(chunk, {}));
    }
  }
  if (!chunk.empty()) visit(chunk);
}

std::shared_ptr<const Direction> direction_for(const Pipeline& pipeline,
                                               const LanguagePair& languages) {
  return pipeline.direction(pipeline.directions().knows_languages() ? languages : LanguagePair{});
}

Chunk translate_lines(Pipeline& pipeline, const JobOptions& options, const Chunk& lines,
                      Index batch_size, FunctionRef<bool(const Translation&)> keeps) {
  std::vector<TextJob> jobs;
  jobs.reserve(lines.size());
  for (const std::string& line : lines)
    jobs.push_back(pipeline.prepare({line}, options, std::ssize(jobs)));
  Chunk results(lines.size());
  pipeline.search().translate(jobs, batch_size, [&](Index i) {
    if (const Translation best = jobs[i].translation(0); keeps(best))
      results[i] = with_single_spaces(best.text);
  });
  return results;
}

BulkTranslator::BulkTranslator(const PipelineOptions& options, const Settings& given,
                               std::filesystem::path folder)
    : folder_(std::move(folder)),
      files_(options.ensemble),
      pipeline_(files_, options, given),
      job_options_{.direction = direction_for(pipeline_, options.languages),
                   .max_source_length = options.max_source_length},
      batch_size_(options.batch_size),
      identity_(fmt::format("{} {} {}", to_yaml(to_settings(pipeline_.decoding())),
                            fmt::join(languages(), " "), int(options.ensemble.quantize))) {
  if (job_options_.direction->lacks_prompt)
    throw InputError("'{}' translates {}. Choose with -src_lang and -tgt_lang.", files_.paths()[0],
                     pipeline_.directions().pairs_in_words());
  for (const ModelFile& file : files_.models) identity_ += file.archive().metadata("checksum");
  if (std::error_code error; !std::filesystem::create_directory(folder_, error) && error)
    throw InputError("Cannot make the folder '{}': {}. Save to another place.", folder_.string(),
                     error.message());
}

Chunk BulkTranslator::operator()(const Chunk& lines) {
  const std::string text = fmt::format("{}\n{}", identity_, fmt::join(lines, "\n"));
  const std::string path = folder_ / fmt::format("{:016x}.txt", Checksum::of(text));
  if (std::filesystem::exists(path))
    if (Chunk stored = read_lines(path); stored.size() == lines.size()) {
      reused_ += std::ssize(lines);
      return stored;
    }

  Chunk results =
      translate_lines(pipeline_, job_options_, lines, batch_size_, [](const Translation& best) {
        return best.failed_checks.empty() && !best.is_truncated && !best.hides_unknown;
      });
  write_file(path, fmt::format("{}\n", fmt::join(results, "\n")));
  translated_ += std::ssize(lines);
  return results;
}

}  // namespace onmt
