#pragma once

#include <cstdint>

namespace comity::kernels {

/// Only the CPU has `kSilu`, which translation models use.
enum class Activation { kGelu, kTanhGelu, kRelu, kSilu };

namespace cpu {

/// out = activation(in + bias), on [rows, width]. `out` may be `in`.
struct ActivateForward {
  Activation activation;
  std::int64_t rows;
  std::int64_t width;
  const float* in;
  const float* bias;
  float* out;
  float* derivative;  ///< Receives the derivative, unless null. May be `in`.
};
void activate(const ActivateForward& params);

struct ActivateBackward {
  std::int64_t rows;
  std::int64_t width;
  const float* d_out;
  const float* derivative;
  float* d_in;    ///< May be `derivative`.
  float* d_bias;  ///< [count_blocks(rows), width]; accumulated.
};
void activate(const ActivateBackward& params);

/// A gated linear unit: activation(first half of a row of `in`) × second half.
struct GluPass {
  Activation activation;
  std::int64_t rows;
  std::int64_t width;  ///< Of the output. `in` is [rows, 2 × width].
  const float* in;
  const float* d_out;  ///< Null for the forward pass.
  float* result;       ///< The output; or, with `d_out`, the gradient of `in`, which may be `in`.
};
void run_glu(const GluPass& params);

}  // namespace cpu
}  // namespace comity::kernels
