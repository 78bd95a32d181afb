#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/ops.h"
#include "nn/config.h"

namespace comity::nn {

/// Each norm follows its block. With pre-norm it precedes it, and the first layer has no
/// `attention_norm`.
struct Layer {
  kernels::Linear qkv;
  kernels::Linear attention_out;
  kernels::LayerNorm attention_norm;
  kernels::Linear up;
  kernels::Linear down;
  kernels::LayerNorm output_norm;
};

/// In the order of the forward pass.
inline std::array<kernels::Linear*, 4> list_linears(Layer& layer) {
  return {&layer.qkv, &layer.attention_out, &layer.up, &layer.down};
}

/// What follows a module's name in the names of its adapter's matrices, as in PEFT.
inline constexpr std::string_view kLoraASuffix = ".lora_A.weight";
inline constexpr std::string_view kLoraBSuffix = ".lora_B.weight";

/// An encoder with a classification head. Copies share their tensors.
struct Network {
  Config config;
  std::int64_t output_count = 0;  ///< The number of logits.

  Tensor word_embeddings;  ///< fp32, or fp16 from `load_classifier_for_inference`.
  Tensor position_embeddings;
  Tensor token_type_embeddings;
  kernels::LayerNorm embedding_norm;
  /// From `embedding_size` to `hidden_size`. Defined only if the architecture shares layers.
  kernels::Linear embedding_projection;
  std::vector<Layer> layers;
  kernels::LayerNorm final_norm;  ///< Only with pre-norm.
  kernels::Linear pooler;
  kernels::LayerNorm pooler_norm;
  std::array<kernels::Linear, kKernelSizes.size()> filters;
  kernels::Linear classifier;
};

/// One of a network's tensors.
struct Parameter {
  enum class Part { kEncoder, kAdapter, kPooler, kHead };

  Tensor* tensor;
  /// Its name in a Hugging Face classifier. Several names are equal parts, stacked along the rows.
  std::vector<std::string> names;
  std::vector<std::int64_t> shape;  ///< Of each named part.
  Part part;
  std::optional<std::int64_t> layer;  ///< Empty for the embeddings and the head.
};

/// A network whose parameters are undefined. A bias that is not a parameter is zero.
Network make_empty_network(const Config& config, std::int64_t output_count);

/// The name of the last linear layer. Non-standard heads have distinct names, so that transformers
/// does not load them as its own classifier.
std::string get_classifier_name(const Config& config);

/// All parameters, in the order used for loading, saving and optimization.
std::vector<Parameter> list_parameters(Network& network);

/// The network with native CPU tensors, which share the memory of any that are on the CPU.
Network make_native(Network network);

}  // namespace comity::nn
