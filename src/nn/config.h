#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "kernels/cpu/activate.h"
#include "nn/architecture.h"
#include "nn/head.h"

namespace comity::nn {

struct DropoutRates {
  double hidden = 0;
  double attention = 0;
  double head = 0;
  std::optional<double> embedding;  ///< Defaults to `hidden`.
};

/// Which modules have a bias parameter. The others hold constant zeros.
struct BiasConfig {
  bool attention = true;
  bool feed_forward = true;
  bool norm = true;
  bool pooler = true;
};

/// The attention of an architecture with rotary positions.
struct RotaryConfig {
  double global_theta = 0;
  double local_theta = 0;
  std::int64_t window_radius = 0;  ///< The maximum distance to a key in a local layer.
  std::vector<bool> is_local;      ///< Indexed by layer.
};

/// The shape and settings of an encoder.
struct Config {
  Architecture architecture;
  std::int64_t vocab_size = 0;
  std::int64_t pad_id = 0;  ///< Its embedding gets no gradient.
  std::int64_t max_positions = 0;
  std::int64_t first_position = 0;
  std::int64_t type_vocab_size = 0;
  std::int64_t embedding_size = 0;
  std::int64_t hidden_size = 0;
  std::int64_t intermediate_size = 0;
  std::int64_t head_count = 0;
  std::int64_t layer_count = 0;  ///< The number of layers with distinct weights.
  std::int64_t layers_per_group = 1;
  std::vector<std::int64_t> layer_order;  ///< The layer that runs at each depth.
  kernels::Activation activation{};
  double layer_norm_eps = 0;
  double initializer_range = 0;  ///< The standard deviation of new weights.
  DropoutRates dropout;
  Head head = Head::kStandard;  ///< Not in `config.json`: transformers has only `kStandard`.
  BiasConfig biases;
  RotaryConfig rotary;
  bool pooler_reads_mean = false;           ///< Otherwise the first token.
  kernels::Activation pooler_activation{};  ///< Used only with `Architecture::pooler_norm`.

  /// Whether the last layer runs only for first tokens. That needs keys without rotation.
  [[nodiscard]] bool ends_with_first_tokens() const {
    return !reads_every_token(head) && !architecture.has_rotary_positions;
  }

  /// The maximum sequence length, including special tokens.
  [[nodiscard]] std::int64_t get_max_tokens() const { return max_positions - first_position; }
};

/// Reads a Hugging Face `config.json`. Throws `InputError` for an encoder that is not supported.
Config read_config(const std::filesystem::path& file);

}  // namespace comity::nn
