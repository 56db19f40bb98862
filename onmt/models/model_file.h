// One file holds a model's weights, architecture, codecs and decoding defaults. A checkpoint is a
// model file with more in it. docs/formats.md describes both.
#pragma once

#include <memory>
#include <string>

#include "onmt/io/archive.h"
#include "onmt/models/model.h"

namespace onmt {

inline constexpr ArchiveFormat kModelFormat = {"onmt-model", 1, "model", "onmt-train"};
// Only quantised files get version 2, so that earlier releases accept the version of all others.
inline constexpr ArchiveFormat kInt8ModelFormat = {"onmt-model", 2, "model", "onmt-train"};

enum class Quantization { none, int8 };

// Starts the names of what a model keeps from the transformers folder that it was imported from.
inline constexpr std::string_view kOriginPrefix = "origin.";

ArchiveWriter archive_without_weights(const Model& model, const Settings& decoding);
// `weights` is the model's own values, or a buffer laid out like them.
ArchiveWriter model_archive(const Model& model, const Buffer& weights, const Settings& decoding);

class ModelFile {
 public:
  // `name` is a file, or a prefix, which stands for PREFIX_`role`.safetensors (or .t7).
  explicit ModelFile(const std::string& name, std::string_view role = "best");

  const Archive& archive() const { return archive_; }

  // Options that were stored as YAML in the metadata.
  Settings settings(const std::string& key) const;
  Architecture architecture() const;
  Settings decoding() const { return settings("decoding"); }

  Index weight_count() const { return archive_.number("parameters"); }

  bool is_int8() const { return archive_.has_metadata("quantization"); }

  // Refuses a file whose arrays do not fit its architecture. No weights are allocated.
  void check() const;

  // For inference only: the CPU reads the weights where they lie in the file. Nothing in the model
  // changes afterwards, so the back ends of several CPU threads can share it.
  std::unique_ptr<Model> load(Backend& backend,
                              Quantization quantization = Quantization::none) const;
  // Returns a model whose parameters have shapes but no memory.
  std::unique_ptr<Model> declare(Backend& backend) const;

  // Both functions refuse a model of another type, and name the program that runs that type.
  void expect_type(ModelType type) const;
  template <class Kind>
  std::unique_ptr<Kind> load_as(Backend& backend,
                                Quantization quantization = Quantization::none) const {
    expect_type(Kind::kType);
    return std::unique_ptr<Kind>(static_cast<Kind*>(load(backend, quantization).release()));
  }

 private:
  Archive archive_;
};

}  // namespace onmt
