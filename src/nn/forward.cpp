#include "nn/forward.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/rotary.h"

namespace comity::nn {
namespace {

using kernels::Ops;

/// Gives each use of dropout in a pass a mask of its own.
class DropoutSites {
 public:
  explicit DropoutSites(Tensor counter) : counter_(std::move(counter)) {}

  kernels::Dropout make_next(double rate, bool is_enabled = true) {
    return {
        .rate = is_enabled && counter_.defined() ? rate : 0, .counter = counter_, .site = site_++};
  }

 private:
  Tensor counter_;
  std::uint64_t site_ = 0;
};

Tensor embed(const Ops& ops, const Network& network, const BatchTensors& batch,
             DropoutSites& dropouts) {
  const Config& config = network.config;
  const kernels::Dropout dropout =
      dropouts.make_next(config.dropout.embedding.value_or(config.dropout.hidden));
  if (config.architecture.has_rotary_positions) {
    const Tensor tokens = ops.lookup_embedding(network.word_embeddings, batch.ids, config.pad_id);
    return ops.apply_dropout(ops.layer_norm(tokens, network.embedding_norm), dropout);
  }
  const Tensor token_type = config.architecture.has_token_types
                                ? ops.select_first_row(network.token_type_embeddings)
                                : ops.new_zeros(network.word_embeddings, config.embedding_size);
  const Tensor words = ops.lookup_embedding(network.word_embeddings, batch.ids, config.pad_id);
  const Tensor positions = ops.lookup_embedding(network.position_embeddings, batch.positions, -1);
  Tensor x = ops.add_norm(words, token_type, {}, positions, network.embedding_norm);
  x = ops.apply_dropout(x, dropout);
  if (config.architecture.shares_layers) x = ops.apply_linear(x, network.embedding_projection);
  return ops.cast(x, network.layers.front().qkv.weight.dtype());
}

struct AttentionLayouts {
  kernels::AttentionLayout global;
  kernels::AttentionLayout local;  ///< Only with rotary positions.
};

AttentionLayouts make_attention_layouts(const Config& config, const Tensor& offsets) {
  kernels::AttentionLayout global{.offsets = offsets, .head_count = config.head_count};
  if (!config.architecture.has_rotary_positions) return {.global = global};

  const auto starts = offsets.values<std::int64_t>();
  std::int64_t max_length = 0;
  for (std::size_t i = 1; i < starts.size(); ++i)
    max_length = std::max(max_length, starts[i] - starts[i - 1]);
  const std::int64_t head_size = config.hidden_size / config.head_count;
  kernels::AttentionLayout local = global;
  global.rotary_table =
      kernels::make_rotary_table(max_length, head_size, config.rotary.global_theta);
  local.rotary_table = kernels::make_rotary_table(max_length, head_size, config.rotary.local_theta);
  local.window_radius = config.rotary.window_radius;
  return {.global = global, .local = local};
}

Tensor run_pre_norm_layer(const Ops& ops, const Config& config, const Layer& layer, Tensor x,
                          const kernels::AttentionLayout& layout, DropoutSites& dropouts) {
  const auto project = [&](const Tensor& in, const kernels::Linear& linear, bool has_bias) {
    return has_bias ? ops.apply_linear(in, linear) : ops.matmul(in, linear);
  };
  const BiasConfig& biases = config.biases;
  Tensor update =
      layer.attention_norm.weight.defined() ? ops.layer_norm(x, layer.attention_norm) : x;
  update =
      ops.self_attention(update, layer.qkv, layout, dropouts.make_next(config.dropout.attention));
  update = project(update, layer.attention_out, biases.attention);
  x = ops.add_residual(ops.apply_dropout(update, dropouts.make_next(config.dropout.attention)), x);

  update = project(ops.layer_norm(x, layer.output_norm), layer.up, biases.feed_forward);
  update = ops.apply_dropout(ops.apply_glu(update, config.activation),
                             dropouts.make_next(config.dropout.hidden));
  return ops.add_residual(project(update, layer.down, biases.feed_forward), x);
}

enum class OutputRows { kAll, kFirstTokens };

Tensor run_post_norm_layer(const Ops& ops, const Config& config, const Layer& layer, Tensor x,
                           const kernels::AttentionLayout& layout, OutputRows rows,
                           DropoutSites& dropouts) {
  const double rate = config.dropout.hidden;
  const auto attend = rows == OutputRows::kAll ? ops.self_attention : ops.first_token_attention;
  const Tensor context = attend(x, layer.qkv, layout, dropouts.make_next(config.dropout.attention));
  if (rows == OutputRows::kFirstTokens) x = ops.select_first_tokens(x, layout.offsets);
  x = ops.add_norm(ops.matmul(context, layer.attention_out), layer.attention_out.bias,
                   dropouts.make_next(rate, config.architecture.drops_attention_output), x,
                   layer.attention_norm);
  return ops.add_norm(ops.feed_forward(x, layer.up, config.activation, layer.down), layer.down.bias,
                      dropouts.make_next(rate, config.architecture.drops_feed_forward_output), x,
                      layer.output_norm);
}

Tensor apply_pooler(const Ops& ops, const Network& network, const Tensor& x,
                    DropoutSites& dropouts) {
  const Config& config = network.config;
  const kernels::Dropout dropout =
      dropouts.make_next(config.dropout.head, config.architecture.drops_before_pooler);
  const Tensor dense = ops.apply_linear(ops.apply_dropout(x, dropout), network.pooler);
  if (!config.architecture.pooler_norm.empty())
    return ops.layer_norm(ops.apply_activation(dense, config.pooler_activation),
                          network.pooler_norm);
  return config.architecture.pooler_uses_relu ? ops.relu(dense) : ops.tanh(dense);
}

/// The classifier's fp32 input, from the hidden states of the last `count_layers_read` layers.
Tensor compute_features(const Ops& ops, const Network& network, const std::vector<Tensor>& states,
                        const Tensor& offsets, DropoutSites& dropouts) {
  const Config& config = network.config;
  if (config.head == Head::kMean) return ops.mean_pool(states.back(), offsets);

  Tensor first = states.back();
  if (!config.ends_with_first_tokens()) first = ops.select_first_tokens(first, offsets);
  first = ops.cast(first, DType::kFloat32);
  const Tensor pooled = config.pooler_reads_mean ? ops.mean_pool(states.back(), offsets) : first;
  std::vector parts{apply_pooler(ops, network, pooled, dropouts)};
  for (const Tensor& state : states) {
    if (config.head == Head::kLastFour) {
      parts.push_back(&state == &states.back()
                          ? first
                          : ops.cast(ops.select_first_tokens(state, offsets), DType::kFloat32));
    } else if (config.head == Head::kTextCnn) {
      for (const kernels::Linear& filters : network.filters) {
        parts.push_back(ops.conv_max_pool(state, filters, offsets));
      }
    }
  }
  return ops.concatenate_columns(parts);
}

}  // namespace

Tensor forward(const Network& network, const BatchTensors& batch, const Tensor& dropout_counter) {
  const Ops& ops = kernels::get_ops(network.word_embeddings);
  const Config& config = network.config;
  DropoutSites dropouts(dropout_counter);
  const bool is_pre_norm = config.architecture.is_pre_norm;
  const AttentionLayouts layouts = make_attention_layouts(config, batch.offsets);
  Tensor x = embed(ops, network, batch, dropouts);
  std::vector<Tensor> states;
  std::int64_t remaining_layers = std::ssize(config.layer_order);
  for (const std::int64_t layer : config.layer_order) {
    --remaining_layers;
    const OutputRows rows = remaining_layers > 0 || !config.ends_with_first_tokens()
                                ? OutputRows::kAll
                                : OutputRows::kFirstTokens;
    const bool is_local = config.architecture.has_rotary_positions && config.rotary.is_local[layer];
    const kernels::AttentionLayout& layout = is_local ? layouts.local : layouts.global;
    x = is_pre_norm
            ? run_pre_norm_layer(ops, config, network.layers[layer], x, layout, dropouts)
            : run_post_norm_layer(ops, config, network.layers[layer], x, layout, rows, dropouts);
    if (remaining_layers >= count_layers_read(config.head)) continue;
    // A pre-norm layer's output has no bounded scale, so each one that the head reads is
    // normalized.
    states.push_back(is_pre_norm ? ops.layer_norm(x, network.final_norm) : x);
  }
  x = compute_features(ops, network, states, batch.offsets, dropouts);
  return ops.apply_linear(ops.apply_dropout(x, dropouts.make_next(config.dropout.head)),
                          network.classifier);
}

}  // namespace comity::nn
