#include <algorithm>
#include <cmath>
#include <functional>
#include <stdexcept>

#include "kernels/cpu/first_token_attention.h"
#include "kernels/cpu/pooling.h"
#include "kernels/native_steps.h"
#include "kernels/ops.h"
#include "tensor/copy.h"

namespace comity::kernels {
namespace {
namespace native {

template <class Function>
Tensor transform_elements(const Tensor& x, Function function) {
  Tensor out = Tensor::empty(x.sizes());
  std::ranges::transform(x.values<float>(), out.data_ptr<float>(), function);
  return out;
}

Tensor lookup_embedding(const Tensor& table, const Tensor& ids, std::int64_t /*padding_index*/) {
  return convert_to_float32(select_rows(table, ids.values<std::int64_t>()));
}

Tensor add_bias(const Tensor& x, const Tensor& bias) {
  float one = 1;
  cpu::add_product({.data = &one, .rows = x.size(0), .columns = 1, .stride = 0},
                   {bias.data_ptr<float>(), 1, x.size(1)}, cpu::view_matrix(x));
  return x;
}

Tensor self_attention(const Tensor& x, const Linear& qkv, const AttentionLayout& layout,
                      const Dropout& dropout) {
  return attend(make_attention_input(multiply_weight(x, qkv), qkv.bias, layout, dropout));
}

Tensor first_token_attention(const Tensor& x, const Linear& qkv, const AttentionLayout& layout,
                             const Dropout& dropout) {
  return make_first_token_attention(x, qkv, layout, dropout).forward();
}

Tensor feed_forward(const Tensor& x, const Linear& up, Activation activation, const Linear& down) {
  const Tensor intermediate = multiply_weight(x, up);
  return multiply_weight(activate(activation, intermediate, up.bias, intermediate), down);
}

Tensor add_norm(const Tensor& update, const Tensor& bias, const Dropout& dropout,
                const Tensor& residual, const LayerNorm& norm) {
  add_norm_into(update, update, bias, dropout, residual, norm);
  return update;
}

Tensor apply_dropout(const Tensor& x, const Dropout& dropout) {
  if (dropout.rate == 0) return x;
  Tensor out = make_dropout_factors(dropout, x.size(0), x.size(1));
  std::ranges::transform(x.values<float>(), out.values<float>(), out.data_ptr<float>(),
                         std::multiplies());
  return out;
}

Tensor select_first_tokens(const Tensor& x, const Tensor& offsets) {
  return select_rows(x, offsets.values<std::int64_t>().first(offsets.numel() - 1));
}

Tensor conv_max_pool(const Tensor& x, const Linear& filters, const Tensor& offsets) {
  return cpu::conv_max_pool(multiply_weight(x, filters), filters.bias, offsets).values;
}

Tensor tanh(const Tensor& x) {
  return transform_elements(x, [](float value) { return std::tanh(value); });
}

Tensor relu(const Tensor& x) {
  return transform_elements(x, [](float value) { return std::max(value, 0.0F); });
}

Tensor concatenate_columns(std::span<const Tensor> parts) {
  std::int64_t width = 0;
  for (const Tensor& part : parts) width += part.size(1);
  Tensor out = Tensor::empty({parts.front().size(0), width});
  auto* next = out.data_ptr<float>();
  for (std::int64_t row = 0; row < out.size(0); ++row) {
    for (const Tensor& part : parts) {
      next = std::copy_n(cpu::view_matrix(part).row(row), part.size(1), next);
    }
  }
  return out;
}

Tensor select_first_row(const Tensor& table) { return table.view({table.size(1)}); }

Tensor new_zeros(const Tensor& /*like*/, std::int64_t size) { return Tensor::zeros({size}); }

Tensor cast(const Tensor& x, DType dtype) {
  if (dtype != DType::kFloat32) throw std::logic_error("Native activations are always fp32.");
  return convert_to_float32(x);
}

Tensor to_native(const Tensor& x) { return x.view(x.sizes()); }

Tensor layer_norm(const Tensor& x, const LayerNorm& norm) {
  return add_norm(Tensor::zeros(x.sizes()), Tensor::zeros({x.size(1)}), {}, x, norm);
}

Tensor add_residual(const Tensor& update, const Tensor& residual) {
  std::ranges::transform(update.values<float>(), residual.values<float>(), update.data_ptr<float>(),
                         std::plus());
  return update;
}

Tensor apply_activation(const Tensor& x, Activation activation) {
  return activate(activation, x, Tensor::zeros({x.size(1)}), Tensor::empty(x.sizes()));
}

Tensor apply_glu(const Tensor& x, Activation activation) {
  Tensor out = Tensor::empty({x.size(0), x.size(1) / 2});
  cpu::run_glu({.activation = activation,
                .rows = out.size(0),
                .width = out.size(1),
                .in = x.data_ptr<float>(),
                .d_out = nullptr,
                .result = out.data_ptr<float>()});
  return out;
}

}  // namespace native
}  // namespace

const Ops kNativeOps{.lookup_embedding = native::lookup_embedding,
                     .matmul = multiply_weight,
                     .add_bias = native::add_bias,
                     .self_attention = native::self_attention,
                     .first_token_attention = native::first_token_attention,
                     .feed_forward = native::feed_forward,
                     .add_norm = native::add_norm,
                     .apply_dropout = native::apply_dropout,
                     .select_first_tokens = native::select_first_tokens,
                     .mean_pool = cpu::mean_pool,
                     .conv_max_pool = native::conv_max_pool,
                     .tanh = native::tanh,
                     .relu = native::relu,
                     .concatenate_columns = native::concatenate_columns,
                     .select_first_row = native::select_first_row,
                     .new_zeros = native::new_zeros,
                     .cast = native::cast,
                     .to_native = native::to_native,
                     .layer_norm = native::layer_norm,
                     .add_residual = native::add_residual,
                     .apply_activation = native::apply_activation,
                     .apply_glu = native::apply_glu};

}  // namespace comity::kernels
