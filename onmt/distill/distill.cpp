#include "onmt/distill/distill.h"

#include <embedded/recipe_student.h>
#include <embedded/recipe_student_small.h>
#include <fmt/format.h>

#include "onmt/base/checksum.h"
#include "onmt/base/installation.h"
#include "onmt/base/log.h"
#include "onmt/commands/job_progress.h"
#include "onmt/data/dataset.h"
#include "onmt/distill/comparison.h"
#include "onmt/distill/teacher_input.h"
#include "onmt/models/model_tools.h"
#include "onmt/parallel/launcher.h"
#include "onmt/parallel/workers.h"
#include "onmt/preprocess/preprocess.h"
#include "onmt/train/checkpoint/run_lock.h"
#include "onmt/train/recipe_choice.h"
#include "onmt/train/train.h"

namespace onmt {
namespace {

namespace fs = std::filesystem;

// The student's metadata: a checksum of the teacher, the text and the options.
constexpr const char* kJobKey = "distillation";
constexpr Index kLargeText = 1'000'000;  // In sentences.

// What one stage writes, the next reads, so each has a FileGuard of its own.
template <class Stage>
auto guarded(const Stage& stage) {
  const FileGuard guard;
  return stage();
}

// The small recipe is for a text that splicing has filled up. A shorter one is read more often.
void fit_to_text(Settings& recipe, Index sentences) {
  constexpr Index kSentencesPerUpdate = 150, kMaxEpochs = 20;
  const Recipe usual = with_settings(Recipe{}, recipe);
  if (sentences >= DistillOptions{}.min_sentences / 2) return;
  const Index epochs =
      std::min(usual.last_epoch() * DistillOptions{}.min_sentences / sentences, kMaxEpochs);
  recipe["end_epoch"].values = {std::to_string(epochs)};
  recipe["dropout"].values = {"0.1"};
  recipe["warmup_steps"].values = {std::to_string(
      std::min(usual.schedule.warmup_steps, epochs * sentences / kSentencesPerUpdate / 5))};
}

class Distillation {
 public:
  Distillation(const DistillOptions& options, const Settings& given)
      : options_(options),
        given_(given),
        group_(join_launched_group()),
        place_(group_ != nullptr ? group_->place() : ProcessGroup::Place{}),
        student_(options.save_model + ".safetensors"),
        work_(options.save_model + ".work"),
        translations_(work_ / "onmt-translations") {
    if (group_ != nullptr) options_.student.device = own_device(options_.student.device, place_);
  }

  Distillation(const Distillation&) = delete;
  Distillation& operator=(const Distillation&) = delete;
  // A job that fails before it has translated anything leaves no folder.
  ~Distillation() {
    if (std::error_code ignored; lock_ && fs::is_empty(translations_, ignored))
      fs::remove_all(work_, ignored);
  }

  void run() {
    std::string plan;
    if (is_leader()) plan = make_plan();
    if (group_ != nullptr) plan = group_->gather(plan)[0];
    if (plan.empty()) {
      if (group_ != nullptr) group_->leave();
    } else {
      Settings training = parse_yaml(plan, recipe_folder() + "/" + recipe_name_);
      job_ = training.extract(kJobKey).mapped().values[0];
      guarded([&] { translate(); });
      if (is_leader() && !fs::exists(in_job("data") + kDatasetSuffix))
        guarded([&] { prepare_data(); });
      wait_for_all();
      guarded([&] { train_student(training); });
      if (is_leader()) package();
    }
    if (!is_leader()) return;
    write_file("-", compare_models(options_, student_, validation_));
    if (!options_.keep_work) fs::remove_all(work_);
  }

 private:
  bool is_leader() const { return place_.rank == 0; }
  void wait_for_all() const {
    if (group_ != nullptr) group_->gather("");
  }
  std::string in_work(std::string_view name) const { return work_ / name; }
  std::string in_job(std::string_view name) const { return work_ / job_ / name; }

  void check_names() const {
    for (const char* extension : {".safetensors", ".t7"})
      if (const std::string best = options_.save_model + "_best" + extension; fs::exists(best))
        throw InputError(
            "-model {} would open '{}', and not the student. Choose another -save_model.",
            options_.save_model, best);
    if (fs::exists(work_) && !fs::is_empty(work_) && !fs::exists(translations_))
      throw InputError("'{}' is not onmt's, and would be deleted. Choose another -save_model.",
                       work_.string());
  }

  // Reads the text. Returns the student's recipe with the job's name, as YAML; or nothing, if this
  // job has made its student already.
  std::string make_plan() {
    const EnsembleFiles teachers({.models = options_.teacher});
    lock_.emplace(options_.save_model);
    check_names();
    fs::create_directories(translations_);
    const TeacherInput text = guarded([&] {
      validation_ = read_validation(options_);
      return write_teacher_input(options_, validation_.sources, in_work("train.src"),
                                 in_work("valid.src"));
    });

    is_large_ = text.real_sentences >= kLargeText;
    Settings recipe;
    if (!given_.contains("config")) {
      recipe_name_ = is_large_ ? "student.yml" : "student-small.yml";
      recipe = parse_yaml(
          std::string(is_large_ ? embedded::recipe_student : embedded::recipe_student_small),
          recipe_name_);
    }
    if (!recipe.empty() && !is_large_) fit_to_text(recipe, text.all_sentences);
    Settings facts = given_;
    std::erase_if(facts, [mine = to_settings(options_),
                          device = to_settings(options_.student.device)](const auto& entry) {
      constexpr std::array kNoEffect = {"teacher",    "src",       "valid_src", "valid_tgt",
                                        "save_model", "overwrite", "keep_work"};
      return !mine.contains(entry.first) || device.contains(entry.first) ||
             std::ranges::count(kNoEffect, entry.first) > 0;
    });
    std::string identity = fmt::format("{} {} {}", text.checksum, to_yaml(facts), to_yaml(recipe));
    for (const ModelFile& file : teachers.models) identity += file.archive().metadata("checksum");
    job_ = fmt::format("{:016x}", Checksum::of(identity));
    if (is_done(teachers)) return "";
    fs::create_directory(work_ / job_);
    recipe[kJobKey].values = {job_};
    return to_yaml(recipe);
  }

  bool is_done(const EnsembleFiles& teachers) const {
    if (!fs::exists(student_)) return false;
    for (const std::string& path : teachers.paths())
      if (fs::equivalent(path, student_))
        throw InputError("The student would replace its teacher, '{}'. Choose another -save_model.",
                         path);
    if (options_.overwrite) return false;
    const ModelFile existing(student_);
    if (!existing.archive().has_metadata(kJobKey) || existing.archive().metadata(kJobKey) != job_)
      throw InputError(
          "'{}' comes from another teacher, text or options. Choose another -save_model, or add "
          "-overwrite.",
          student_);
    log::info("'{}' is this job's student already.", student_);
    return true;
  }

  // The ranks share out the chunks, and then the leader joins them.
  void translate() {
    PipelineOptions teacher = options_.running(options_.teacher);
    if (!teacher.device.wants_gpu()) teacher.ensemble.quantize = options_.teacher_quantize;
    Settings search;
    if (options_.teacher_beam_size)
      search["beam_size"].values = {std::to_string(*options_.teacher_beam_size)};
    BulkTranslator translator(teacher, search, translations_);
    options_.languages = translator.languages();

    const std::array paths = {in_work("valid.src"), in_work("train.src")};
    JobProgress progress(
        [&] { return (count_lines(paths[0]) + count_lines(paths[1])) / place_.size; });
    Index chunk = 0;
    for (const std::string& path : paths)
      for_each_chunk({&path, 1}, {}, [&](const Chunk& lines) {
        if (chunk++ % place_.size != place_.rank) return;
        progress.add(std::ssize(translator(lines)));
      });
    log::info("The teacher translated {} sentences, and {} were done before.",
              translator.translated(), translator.reused());
    wait_for_all();
    for (const char* part : {"valid", "train"})
      if (is_leader()) write_pairs(translator, part);
  }

  void write_pairs(BulkTranslator& translator, const std::string& part) const {
    const std::string path = in_work(part + ".src");
    OutputFile sources(in_job(part + ".src")), targets(in_job(part + ".tgt"));
    Index all = 0, kept = 0;
    for_each_chunk({&path, 1}, {}, [&](const Chunk& lines) {
      const Chunk translations = translator(lines);
      for (std::size_t i = 0; i < lines.size(); ++i, ++all) {
        if (translations[i].empty()) continue;
        sources.write(lines[i] + "\n");
        targets.write(translations[i] + "\n");
        ++kept;
      }
    });
    if (kept == 0)
      throw InputError(
          "Every translation of the teacher failed a check. Make sure that the text is in its "
          "source language.");
    log::info("{} of {} {} translations failed a check, and are left out.", all - kept, all,
              part == "train" ? "training" : "validation");
    OutputFile::commit_together(std::array{&sources, &targets});
  }

  void prepare_data() const {
    PreprocessOptions data{
        .train = {.sides = {{{in_job("train.src")}, {in_job("train.tgt")}}}},
        .valid = {.sides = {{{in_job("valid.src")}, {in_job("valid.tgt")}}}},
        .save_data = in_job("data"),
        .subword_size = options_.subword_size.value_or(is_large_ ? 32'000 : 8000),
        .threads = options_.student.device.threads};
    data.corpus.format.languages = options_.languages;
    preprocess(data);
  }

  void train_student(const Settings& recipe) const {
    ChosenValues chosen{.values = recipe};
    chosen.drop_overridden_by(given_);
    Settings settings = given_;
    settings.insert(chosen.values.begin(), chosen.values.end());
    TrainOptions training = options_.student;
    training.device =
        with_settings(TrainOptions{}, given_).device;  // Training shares out the devices itself.
    training.data = {in_job("data")};
    training.save_model = in_job("run");
    training.auto_resume = true;
    OptionSet known;
    training.describe(known);
    std::erase_if(settings, [&](const auto& entry) {
      return (known.find(entry.first) == nullptr && entry.first != "config") ||
             entry.first == "save_model" || entry.first == "overwrite";
    });
    train(training, settings);
  }

  void package() const {
    const std::string listed = in_job("shortlist.safetensors"),
                      quantized = in_job("int8.safetensors");
    guarded([&] {
      add_shortlist({.model = in_job("run"), .data = in_job("data"), .output = {listed, true}});
    });
    guarded([&] { quantize_model({.model = listed, .output = {quantized, true}}); });
    guarded([&] {
      const ModelFile file(quantized);
      ArchiveWriter archive = copy_of_model(file, [](const std::string&) { return false; });
      archive.set_metadata(kJobKey, job_);
      OutputFile output(student_, OutputFile::Use::archive);
      save_model(archive, output);
    });
  }

  DistillOptions options_;
  const Settings& given_;
  LaunchedGroup* group_;  // Null unless MPI started several processes.
  ProcessGroup::Place place_;
  std::string student_;
  fs::path work_;
  fs::path translations_;  // Its name shows that the work folder is ours to delete.
  std::optional<RunLock> lock_;
  std::string job_;
  std::string recipe_name_ = "student.yml";
  bool is_large_ = false;
  ValidationText validation_;
};

}  // namespace

void distill(const DistillOptions& options, const Settings& given) {
  if (!options.student.architecture.translates())
    throw InputError("A student is a translation model. Leave out -model_type.");
  if (!options.valid_tgt.empty() && options.valid_src.empty())
    throw InputError("-valid_tgt needs -valid_src. Give both, or neither.");
  set_launched_rank_logging();
  Distillation(options, given).run();
}

}  // namespace onmt
