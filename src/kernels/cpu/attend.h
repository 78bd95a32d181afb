#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "kernels/cpu/dropout_mask.h"

namespace comity::kernels::cpu {

/// Multi-head attention within each of a batch's packed sequences.
struct AttentionInput {
  std::span<const std::int64_t> offsets;  ///< Where each sequence starts, then the token count.
  std::int64_t head_count;
  std::int64_t hidden_size;
  DropoutMask dropout_mask;
  const float* qkv;   ///< [tokens, 3 × hidden]: queries, keys and values, before their bias.
  const float* bias;  ///< [3 × hidden]
  const float* rotary_table = nullptr;        ///< From `make_rotary_table`, or null.
  std::optional<std::int64_t> window_radius;  ///< The maximum distance from a query to a key.
};

/// `out` is [tokens, hidden].
void attend(const AttentionInput& input, float* out);

struct AttentionGradients {
  const float* d_out;
  float* d_qkv;   ///< May be `qkv`.
  float* d_bias;  ///< [sequences, 3 × hidden]; accumulated.
};
void attend(const AttentionInput& input, const AttentionGradients& gradients);

}  // namespace comity::kernels::cpu
