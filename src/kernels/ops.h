#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "kernels/cpu/activate.h"
#include "kernels/linear.h"
#include "tensor/tensor.h"

namespace comity::kernels {

struct LayerNorm {
  Tensor weight;
  Tensor bias;
  double epsilon = 0;
};

/// The mask is a function of `counter` and `site` alone.
struct Dropout {
  double rate = 0;
  Tensor counter;          ///< An int64 scalar, different in each step. Unused at rate 0.
  std::uint64_t site = 0;  ///< Different for each use within a step.
};

struct AttentionLayout {
  Tensor offsets;  ///< Int64: where each sequence starts, then the token count.
  std::int64_t head_count = 1;

  // Only the CPU's `self_attention` supports these.

  Tensor rotary_table;  ///< If defined, `make_rotary_table` for the longest sequence.
  /// The maximum distance from a query to a key. With it, time is linear in a sequence's length.
  std::optional<std::int64_t> window_radius;
};

/// The forward operators of one backend: native CPU, LibTorch CPU or LibTorch CUDA.
///
/// `x` is packed tokens, [tokens, width]. On a GPU, tokens and matrices may be bfloat16; everything
/// else is fp32. LibTorch's operators take part in autograd. Their backward passes overwrite saved
/// tensors, so a graph can be run backward only once.
struct Ops {
  /// Rows of `table`, as `at::embedding`. Row `padding_index` gets no gradient; -1 for none.
  Tensor (*lookup_embedding)(const Tensor& table, const Tensor& ids, std::int64_t padding_index);

  /// x weightᵀ, without the bias, which the fused operators add as they read.
  Tensor (*matmul)(const Tensor& x, const Linear& linear);

  /// Adds `bias` in place to each row of `x`, a result of `matmul`.
  Tensor (*add_bias)(const Tensor& x, const Tensor& bias);

  /// Attention within each sequence. `qkv` outputs the concatenated queries, keys and values.
  Tensor (*self_attention)(const Tensor& x, const Linear& qkv, const AttentionLayout& layout,
                           const Dropout& dropout);

  /// `select_first_tokens` of `self_attention`. On the CPU it costs a small fraction of that.
  Tensor (*first_token_attention)(const Tensor& x, const Linear& qkv, const AttentionLayout& layout,
                                  const Dropout& dropout);

  /// down(activation(up(x))), without the bias of `down`.
  Tensor (*feed_forward)(const Tensor& x, const Linear& up, Activation activation,
                         const Linear& down);

  /// norm(residual + dropout(update + bias)). It overwrites `update`, a result of
  /// `lookup_embedding`, `matmul` or `feed_forward`.
  Tensor (*add_norm)(const Tensor& update, const Tensor& bias, const Dropout& dropout,
                     const Tensor& residual, const LayerNorm& norm);

  Tensor (*apply_dropout)(const Tensor& x, const Dropout& dropout);

  /// [sequences, width]: each sequence's first token.
  Tensor (*select_first_tokens)(const Tensor& x, const Tensor& offsets);

  /// [sequences, width] in fp32: the mean of each sequence's tokens.
  Tensor (*mean_pool)(const Tensor& x, const Tensor& offsets);

  /// [sequences, filters] in fp32: each filter's largest Mish activation along a sequence. The
  /// weight is [kernel size × filters, width], tap by tap, and the bias is [filters]. A sequence
  /// shorter than the kernel is padded with zeros.
  Tensor (*conv_max_pool)(const Tensor& x, const Linear& filters, const Tensor& offsets);

  Tensor (*tanh)(const Tensor& x);
  Tensor (*relu)(const Tensor& x);

  Tensor (*concatenate_columns)(std::span<const Tensor> parts);

  /// [width]: the first row of `table`.
  Tensor (*select_first_row)(const Tensor& table);

  /// [size] fp32 zeros, on the device of `like`.
  Tensor (*new_zeros)(const Tensor& like, std::int64_t size);

  Tensor (*cast)(const Tensor& x, DType dtype);

  /// The same values as a native CPU tensor. It shares the memory of a tensor on the CPU.
  Tensor (*to_native)(const Tensor& x);

  // Only pre-norm architectures use the remaining operators, which are null on a GPU.

  Tensor (*layer_norm)(const Tensor& x, const LayerNorm& norm);

  /// Adds `residual` in place to `update`, which no backward pass has saved.
  Tensor (*add_residual)(const Tensor& update, const Tensor& residual);

  Tensor (*apply_activation)(const Tensor& x, Activation activation);

  /// activation(first half of each row) × second half. `x` is a result of `matmul` or `add_bias`.
  Tensor (*apply_glu)(const Tensor& x, Activation activation);

  [[nodiscard]] Tensor apply_linear(const Tensor& x, const Linear& linear) const {
    return add_bias(matmul(x, linear), linear.bias);
  }
};

/// The native backend, which runs all CPU inference. It accepts any backend's CPU tensors.
extern const Ops kNativeOps;  // NOLINT(readability-identifier-naming): a constant.

/// The operators of the backend that owns `tensor`.
inline const Ops& get_ops(const Tensor& tensor) {
  return tensor.storage().ops != nullptr ? *tensor.storage().ops : kNativeOps;
}

inline Tensor to_native(const Tensor& tensor) { return get_ops(tensor).to_native(tensor); }

}  // namespace comity::kernels
