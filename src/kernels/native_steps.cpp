#include "kernels/native_steps.h"

#include "base/hash.h"
#include "kernels/cpu/add_norm.h"

namespace comity::kernels {

cpu::DropoutMask make_dropout_mask(const Dropout& dropout) {
  if (dropout.rate == 0) return {};
  return {.rate = static_cast<float>(dropout.rate),
          .key = combine_hash(*dropout.counter.data_ptr<std::int64_t>(), dropout.site)};
}

Tensor make_dropout_factors(const Dropout& dropout, std::int64_t rows, std::int64_t width) {
  Tensor factors = Tensor::empty({rows, width});
  cpu::fill_mask(make_dropout_mask(dropout), rows, width, factors.data_ptr<float>());
  return factors;
}

cpu::AttentionInput make_attention_input(const Tensor& projected, const Tensor& bias,
                                         const AttentionLayout& layout, const Dropout& dropout) {
  return {.offsets = layout.offsets.values<std::int64_t>(),
          .head_count = layout.head_count,
          .hidden_size = projected.size(1) / 3,
          .dropout_mask = make_dropout_mask(dropout),
          .qkv = projected.data_ptr<float>(),
          .bias = bias.data_ptr<float>(),
          .rotary_table = layout.rotary_table.data_ptr<float>(),
          .window_radius = layout.window_radius};
}

Tensor attend(const cpu::AttentionInput& input) {
  Tensor out = Tensor::empty({input.offsets.back(), input.hidden_size});
  cpu::attend(input, out.data_ptr<float>());
  return out;
}

cpu::FirstTokenAttention make_first_token_attention(const Tensor& x, const Linear& qkv,
                                                    const AttentionLayout& layout,
                                                    const Dropout& dropout) {
  return {
      x, qkv, layout,
      dropout.rate == 0 ? Tensor() : make_dropout_factors(dropout, x.size(0), layout.head_count)};
}

Tensor activate(Activation activation, const Tensor& in, const Tensor& bias, Tensor out,
                const Tensor& derivative) {
  cpu::activate(cpu::ActivateForward{.activation = activation,
                                     .rows = in.size(0),
                                     .width = in.size(1),
                                     .in = in.data_ptr<float>(),
                                     .bias = bias.data_ptr<float>(),
                                     .out = out.data_ptr<float>(),
                                     .derivative = derivative.data_ptr<float>()});
  return out;
}

Tensor add_norm_into(const Tensor& out, const Tensor& update, const Tensor& bias,
                     const Dropout& dropout, const Tensor& residual, const LayerNorm& norm) {
  Tensor rstd = Tensor::empty({update.size(0)});
  cpu::add_norm(cpu::AddNormForward{.rows = update.size(0),
                                    .width = update.size(1),
                                    .dropout_mask = make_dropout_mask(dropout),
                                    .epsilon = static_cast<float>(norm.epsilon),
                                    .in = update.data_ptr<float>(),
                                    .bias = bias.data_ptr<float>(),
                                    .residual = residual.data_ptr<float>(),
                                    .norm_weight = norm.weight.data_ptr<float>(),
                                    .norm_bias = norm.bias.data_ptr<float>(),
                                    .normalized = update.data_ptr<float>(),
                                    .rstd = rstd.data_ptr<float>(),
                                    .out = out.data_ptr<float>()});
  return rstd;
}

}  // namespace comity::kernels
