#include "onmt/distill/distill_options.h"

namespace onmt {

void DistillOptions::describe(OptionSet& v) {
  v.group("Files");
  v("teacher", teacher,
    "A model file, a training run's prefix, a transformers folder, or hf:OWNER/NAME. Several are "
    "an ensemble.")
      .model()
      .required();
  v("src", src, "Text in the source language, one sentence a line.").required();
  v("save_model", save_model, "The student is written to this name, with .safetensors.").required();
  v("valid_src", valid_src, "Sentences to validate on. Without any, some are held out.");
  v("valid_tgt", valid_tgt,
    "Reference translations of -valid_src, for scoring the teacher and the student.")
      .needs("-valid_src", [this] { return !valid_src.empty(); });
  v("src_lang", languages[kSource], "The source's language, for a teacher that has several.");
  v("tgt_lang", languages[kTarget], "The target language, for a teacher that has several.");
  v("overwrite", overwrite, "Replace a student that another job made.");
  v("keep_work", keep_work,
    "Keep the folder NAME.work, whose translations another student can reuse.");
  reading.describe(v);

  v.group("The student's data");
  v("min_sentences", min_sentences,
    "Extend a shorter text to this many sentences, by joining halves of its sentences; 0 adds "
    "none.",
    between(0, 1e7));
  v("teacher_beam_size", teacher_beam_size,
    "The teacher's beam size. By default, the one that it stores.", between(1, 100));
  v("teacher_quantize", teacher_quantize,
    "The teacher's weights while it translates the text on a CPU.",
    Choices<Quantization>{{"int8", Quantization::int8}, {"none", Quantization::none}});
  v("subword_size", subword_size, "The student's subwords: 8,000, or 32,000 for a large text.",
    between(1, 1e7));

  student.architecture.describe(v);
  student.recipe.describe(v);
  student.decoding.describe(v);
  student.device.describe(v);
}

PipelineOptions DistillOptions::running(std::vector<std::string> models) const {
  const DeviceOptions& device = student.device;
  return {.ensemble = {.models = std::move(models)},
          .languages = languages,
          .batch_size = device.wants_gpu() ? 128 : PipelineOptions{}.batch_size,
          .device = {.gpuid = device.gpuid,
                     .fallback_to_cpu = device.fallback_to_cpu,
                     .threads = device.threads,
                     .skip_paths = device.skip_paths}};
}

}  // namespace onmt
