// The families of transformers' translation models: how each one's config.json becomes an
// Architecture, and what it calls its tensors.
#pragma once

#include "onmt/import/transformer_weights.h"
#include "onmt/import/transformers_folder.h"

namespace onmt {

struct Family {
  // How the family is told its languages.
  enum class Prompting { none, instructions, language_tokens, marian_tags };

  Architecture architecture;
  TransformerNames names;
  std::string root;  // Starts the names of all tensors but the output layer's.
  // Whether a stored output layer is used, although the config ties it to the embeddings.
  bool prefers_stored_output = false;
  Prompting prompting = Prompting::none;

  std::string shared_table() const { return root + "shared.weight"; }
  std::string source_table() const { return root + "encoder.embed_tokens.weight"; }
  std::string target_table() const { return root + "decoder.embed_tokens.weight"; }
  static constexpr const char* kOutputTable = "lm_head.weight";
  static constexpr const char* kOutputBias = "final_logits_bias";
};

// Refuses another model_type, and settings that onmt cannot represent. `path` is config.json's.
Family family_of(const Json& json, const std::string& path);

// The tensor names of BART and of all its kin.
TransformerNames bart_names();

// transformers' names of the activation functions. An export takes a function's first name.
inline constexpr auto kActivationNames =
    std::to_array<std::pair<std::string_view, Activation::Function>>(
        {{"relu", Activation::Function::relu},
         {"gelu", Activation::Function::gelu},
         {"gelu_new", Activation::Function::gelu_tanh},
         {"gelu_pytorch_tanh", Activation::Function::gelu_tanh},
         {"swish", Activation::Function::silu},
         {"silu", Activation::Function::silu}});

// Every LayerNorm of transformers' BART family has this epsilon.
inline constexpr double kBartEpsilon = 1e-5;

}  // namespace onmt
