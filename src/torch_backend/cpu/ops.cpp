#include <utility>

#include <ATen/ops/embedding.h>

#include "kernels/cpu/add_norm.h"
#include "kernels/cpu/blocks.h"
#include "kernels/cpu/pooling.h"
#include "kernels/native_steps.h"
#include "torch_backend/aten_ops.h"
#include "torch_backend/autograd.h"
#include "torch_backend/backend.h"
#include "torch_backend/cpu/matmul.h"
#include "torch_backend/lora.h"

namespace comity::torch_backend::cpu {
namespace {

using kernels::AttentionLayout;
using kernels::Dropout;
using kernels::Linear;

Tensor lookup_embedding(const Tensor& table, const Tensor& ids, std::int64_t padding_index) {
  return from_torch(at::embedding(to_torch(table), to_torch(ids), padding_index));
}

Tensor self_attention(const Tensor& x, const Linear& qkv, const AttentionLayout& layout,
                      const Dropout& dropout) {
  const Tensor projected = matmul(x, qkv);
  const auto make_input = [=, bias = qkv.bias] {
    return kernels::make_attention_input(projected, bias, layout, dropout);
  };
  const auto backward = [=](const at::Tensor& d_out) -> Tensors {
    const at::Tensor d_bias = d_out.new_zeros({layout.offsets.numel() - 1, projected.size(1)});
    kernels::cpu::attend(make_input(), {.d_out = d_out.data_ptr<float>(),
                                        .d_qkv = projected.data_ptr<float>(),
                                        .d_bias = d_bias.data_ptr<float>()});
    return {to_torch(projected).detach(), d_bias.sum(0)};
  };
  return attach_backward(kernels::attend(make_input()), {projected, qkv.bias}, backward);
}

Tensor first_token_attention(const Tensor& x, const Linear& adapted_qkv,
                             const AttentionLayout& layout, const Dropout& dropout) {
  // The weight's gradient is a sum over only the first tokens here, so merging costs little.
  const Linear qkv = merge_adapter(adapted_qkv);
  auto attention = kernels::make_first_token_attention(x, qkv, layout, dropout);
  const Tensor out = attention.forward();
  const auto backward =
      [attention = std::move(attention),
       needs_d_weight = to_torch(qkv.weight).requires_grad()](const at::Tensor& d_out) -> Tensors {
    const auto [d_x, d_weight, d_bias] = attention.backward(from_torch(d_out), needs_d_weight);
    return {to_torch(d_x), to_torch(d_weight), to_torch(d_bias)};
  };
  return attach_backward(out, {x, qkv.weight, qkv.bias}, backward);
}

Tensor feed_forward(const Tensor& x, const Linear& up, kernels::Activation activation,
                    const Linear& down) {
  const Tensor in = matmul(x, up);
  LinearPass down_pass(down);
  Tensors inputs{to_torch(in), to_torch(up.bias)};
  inputs.append_range(down_pass.get_parameters());
  if (!needs_gradient(inputs)) return matmul(kernels::activate(activation, in, up.bias, in), down);

  // The activations are a quarter of a layer's saved memory, and cheap to recompute.
  const auto activate = [=, bias = up.bias](const Tensor& derivative) {
    return to_torch(kernels::activate(activation, in, bias, Tensor::empty(in.sizes()), derivative));
  };
  const at::Tensor out = down_pass.forward(activate({}));
  const auto backward = [=](const at::Tensor& d_out) {
    const auto [d_activated, d_down] = down_pass.backward(activate(in), d_out, /*needs_d_in=*/true);
    const at::Tensor d_bias = d_out.new_zeros({kernels::cpu::count_blocks(in.size(0)), in.size(1)});
    kernels::cpu::activate(kernels::cpu::ActivateBackward{.rows = in.size(0),
                                                          .width = in.size(1),
                                                          .d_out = d_activated.data_ptr<float>(),
                                                          .derivative = in.data_ptr<float>(),
                                                          .d_in = in.data_ptr<float>(),
                                                          .d_bias = d_bias.data_ptr<float>()});
    Tensors gradients{to_torch(in).detach(), d_bias.sum(0)};
    gradients.append_range(d_down);
    return gradients;
  };
  return from_torch(attach_backward(out, inputs, backward));
}

Tensor add_norm(const Tensor& update, const Tensor& bias, const Dropout& dropout,
                const Tensor& residual, const kernels::LayerNorm& norm) {
  const Tensors inputs{to_torch(update), to_torch(residual), to_torch(bias), to_torch(norm.weight),
                       to_torch(norm.bias)};
  const Tensor out = needs_gradient(inputs) ? Tensor::empty(update.sizes()) : update;
  const Tensor rstd = kernels::add_norm_into(out, update, bias, dropout, residual, norm);
  const auto backward =
      [rstd, normalized = inputs[0].detach(), norm_weight = norm.weight,
       dropout_mask = kernels::make_dropout_mask(dropout)](const at::Tensor& d_out) -> Tensors {
    const std::int64_t rows = d_out.size(0);
    const std::int64_t width = d_out.size(1);
    const at::Tensor d_residual = d_out.new_empty({rows, width});
    const at::Tensor d_vectors = d_out.new_zeros({kernels::cpu::count_blocks(rows), 3, width});
    kernels::cpu::add_norm(
        kernels::cpu::AddNormBackward{.rows = rows,
                                      .width = width,
                                      .dropout_mask = dropout_mask,
                                      .d_out = d_out.data_ptr<float>(),
                                      .norm_weight = norm_weight.data_ptr<float>(),
                                      .normalized = normalized.data_ptr<float>(),
                                      .rstd = rstd.data_ptr<float>(),
                                      .d_in = normalized.data_ptr<float>(),
                                      .d_residual = d_residual.data_ptr<float>(),
                                      .d_vectors = d_vectors.data_ptr<float>()});
    const at::Tensor sums = d_vectors.sum(0);
    return {normalized, d_residual, sums[0], sums[1], sums[2]};
  };
  return from_torch(attach_backward(to_torch(out), inputs, backward));
}

Tensor apply_dropout(const Tensor& x, const Dropout& dropout) {
  if (dropout.rate == 0) return x;
  return from_torch(
      to_torch(x).mul(to_torch(kernels::make_dropout_factors(dropout, x.size(0), x.size(1)))));
}

Tensor mean_pool(const Tensor& x, const Tensor& offsets) {
  return attach_backward(kernels::cpu::mean_pool(x, offsets), {x}, [=](const at::Tensor& d_out) {
    return Tensors{to_torch(kernels::cpu::mean_pool_backward(from_torch(d_out), offsets))};
  });
}

Tensor conv_max_pool(const Tensor& x, const Linear& filters, const Tensor& offsets) {
  const Tensor taps = matmul(x, filters);
  const auto maxima = kernels::cpu::conv_max_pool(taps, filters.bias, offsets);
  const auto backward = [maxima, offsets, kernel_size = taps.size(1) / filters.bias.size(0)](
                            const at::Tensor& d_out) -> Tensors {
    const auto [d_taps, d_bias] =
        conv_max_pool_backward(from_torch(d_out), maxima, offsets, kernel_size);
    return {to_torch(d_taps), to_torch(d_bias)};
  };
  return attach_backward(maxima.values, {taps, filters.bias}, backward);
}

// Unlike `at::layer_norm`, `add_norm` has gradients that do not depend on the thread count.
Tensor layer_norm(const Tensor& x, const kernels::LayerNorm& norm) {
  return add_norm(Tensor::zeros(x.sizes()), Tensor::zeros({x.size(1)}), {}, x, norm);
}

Tensor add_residual(const Tensor& update, const Tensor& residual) {
  return from_torch(to_torch(update).add_(to_torch(residual)));
}

Tensor apply_activation(const Tensor& x, kernels::Activation activation) {
  const Tensor derivative = Tensor::empty(x.sizes());
  const Tensor out = kernels::activate(activation, x, Tensor::zeros({x.size(1)}),
                                       Tensor::empty(x.sizes()), derivative);
  return attach_backward(
      out, {x}, [=](const at::Tensor& d_out) { return Tensors{d_out.mul(to_torch(derivative))}; });
}

Tensor apply_glu(const Tensor& x, kernels::Activation activation) {
  const auto backward = [=](const at::Tensor& d_out) -> Tensors {
    kernels::cpu::run_glu({.activation = activation,
                           .rows = d_out.size(0),
                           .width = d_out.size(1),
                           .in = x.data_ptr<float>(),
                           .d_out = d_out.data_ptr<float>(),
                           .result = x.data_ptr<float>()});
    return {to_torch(x).detach()};
  };
  return attach_backward(kernels::kNativeOps.apply_glu(x, activation), {x}, backward);
}

}  // namespace

kernels::Ops make_ops() {
  kernels::Ops ops = make_aten_ops();
  ops.lookup_embedding = lookup_embedding;
  ops.matmul = matmul;
  ops.self_attention = self_attention;
  ops.first_token_attention = first_token_attention;
  ops.feed_forward = feed_forward;
  ops.add_norm = add_norm;
  ops.apply_dropout = apply_dropout;
  ops.mean_pool = mean_pool;
  ops.conv_max_pool = conv_max_pool;
  ops.layer_norm = layer_norm;
  ops.add_residual = add_residual;
  ops.apply_activation = apply_activation;
  ops.apply_glu = apply_glu;
  return ops;
}

}  // namespace comity::torch_backend::cpu
