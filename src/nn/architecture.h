#pragma once

#include <span>
#include <string_view>

namespace comity::nn {

/// The keys of `config.json` that differ between architectures.
struct ConfigKeys {
  std::string_view hidden = "hidden_size";
  std::string_view intermediate = "intermediate_size";
  std::string_view layers = "num_hidden_layers";
  std::string_view heads = "num_attention_heads";
  std::string_view activation = "hidden_act";
  std::string_view hidden_dropout = "hidden_dropout_prob";
  std::string_view attention_dropout = "attention_probs_dropout_prob";
  std::string_view head_dropout = "classifier_dropout";
  std::string_view norm_epsilon = "layer_norm_eps";
};

/// Tensor names without ".weight" and ".bias". In `layer`, {0} is the layer index, {1} the group
/// index and {2} the index within the group. The names after it are relative to `layer`. If `key`
/// and `value` are empty, `query` is one module for all three.
struct TensorNames {
  std::string_view word_embeddings = "embeddings.word_embeddings";
  std::string_view embedding_norm = "embeddings.LayerNorm";
  std::string_view layer = "encoder.layer.{0}";
  std::string_view query = "attention.self.query";
  std::string_view key = "attention.self.key";
  std::string_view value = "attention.self.value";
  std::string_view attention_out = "attention.output.dense";
  std::string_view attention_norm = "attention.output.LayerNorm";
  std::string_view up = "intermediate.dense";
  std::string_view down = "output.dense";
  std::string_view output_norm = "output.LayerNorm";
};

/// The values of settings that `config.json` omits.
struct ConfigDefaults {
  int max_positions = 512;
  double norm_epsilon = 1e-12;
  double dropout = 0.1;
};

/// The differences between an encoder architecture and BERT.
struct Architecture {
  std::string_view model_type;
  std::string_view class_name;   ///< The sequence classification class in transformers.
  std::string_view prefix;       ///< Of the encoder's tensors within a classifier.
  std::string_view pooler;       ///< The head's first layer.
  std::string_view pooler_norm;  ///< If not empty, it follows the pooler's activation.
  std::string_view classifier = "classifier";
  ConfigKeys keys;
  ConfigDefaults defaults;
  TensorNames names;
  int pad_id = 0;
  bool has_token_types = true;
  bool positions_follow_pad_id = false;
  bool shares_layers = false;  ///< Implies a separate embedding size.
  bool drops_attention_output = true;
  bool drops_feed_forward_output = true;
  bool drops_before_pooler = false;
  bool pooler_uses_relu = false;  ///< Otherwise tanh, unless there is a `pooler_norm`.
  /// Rotary embeddings in attention, which is local in some layers, replace the position table.
  bool has_rotary_positions = false;
  /// Norms precede the blocks and end the encoder, and the feed-forward block is gated.
  bool is_pre_norm = false;
};

std::span<const Architecture> get_architectures();

}  // namespace comity::nn
