#include "nn/network.h"

#include <format>
#include <span>
#include <utility>

#include "base/named_enum.h"

namespace comity::nn {
namespace {

using Part = Parameter::Part;

struct ParameterList {
  bool has_norm_bias;
  std::vector<Parameter> items;

  void add_table(Tensor& table, const std::string& name, std::int64_t rows, std::int64_t width) {
    items.push_back({&table, {name + ".weight"}, {rows, width}, Part::kEncoder});
  }

  void add_norm(kernels::LayerNorm& norm, const std::string& name, std::int64_t width,
                Part part = Part::kEncoder) {
    items.push_back({&norm.weight, {name + ".weight"}, {width}, part});
    if (has_norm_bias) items.push_back({&norm.bias, {name + ".bias"}, {width}, part});
  }

  void add_linear(kernels::Linear& linear, const std::vector<std::string>& names, std::int64_t in,
                  std::int64_t out, Part part = Part::kEncoder, bool has_bias = true) {
    const auto add_stacked = [&](Tensor& tensor, std::string_view suffix, Shape shape, Part owner) {
      items.push_back({&tensor, names, std::move(shape), owner});
      for (std::string& name : items.back().names) name += suffix;
    };
    add_stacked(linear.weight, ".weight", {out, in}, part);
    if (has_bias) add_stacked(linear.bias, ".bias", {out}, part);
    if (!linear.adapter.defined()) return;
    const std::int64_t rank = linear.adapter.get_rank();
    add_stacked(linear.adapter.a, kLoraASuffix, {rank, in}, Part::kAdapter);
    add_stacked(linear.adapter.b, kLoraBSuffix, {out, rank}, Part::kAdapter);
  }
};

std::int64_t count_up_outputs(const Config& config) {
  return (config.architecture.is_pre_norm ? 2 : 1) * config.intermediate_size;
}

void add_layer(ParameterList& list, const Config& config, std::int64_t layer_index, Layer& layer) {
  const TensorNames& names = config.architecture.names;
  const std::int64_t group = layer_index / config.layers_per_group;
  const std::int64_t index_in_group = layer_index % config.layers_per_group;
  const std::string path =
      std::vformat(names.layer, std::make_format_args(layer_index, group, index_in_group));
  const auto make_name = [&](std::string_view name) {
    return std::format("{}{}.{}", config.architecture.prefix, path, name);
  };
  const std::int64_t hidden = config.hidden_size;
  const std::size_t first = list.items.size();
  const BiasConfig& biases = config.biases;
  const bool is_pre_norm = config.architecture.is_pre_norm;
  std::vector qkv_names{make_name(names.query)};
  if (!names.key.empty())
    qkv_names.insert(qkv_names.end(), {make_name(names.key), make_name(names.value)});
  list.add_linear(layer.qkv, qkv_names, hidden, 3 * hidden / std::ssize(qkv_names), Part::kEncoder,
                  biases.attention);
  list.add_linear(layer.attention_out, {make_name(names.attention_out)}, hidden, hidden,
                  Part::kEncoder, biases.attention);
  if (!is_pre_norm || layer_index > 0)
    list.add_norm(layer.attention_norm, make_name(names.attention_norm), hidden);
  list.add_linear(layer.up, {make_name(names.up)}, hidden, count_up_outputs(config), Part::kEncoder,
                  biases.feed_forward);
  list.add_linear(layer.down, {make_name(names.down)}, config.intermediate_size, hidden,
                  Part::kEncoder, biases.feed_forward);
  list.add_norm(layer.output_norm, make_name(names.output_norm), hidden);
  for (Parameter& parameter : std::span(list.items).subspan(first)) parameter.layer = layer_index;
}

void add_head(ParameterList& list, Network& network) {
  const Config& config = network.config;
  std::int64_t feature_count = config.hidden_size;
  if (config.head != Head::kMean) {
    list.add_linear(network.pooler, {std::string(config.architecture.pooler)}, config.hidden_size,
                    config.hidden_size, Part::kPooler, config.biases.pooler);
    if (const std::string name(config.architecture.pooler_norm); !name.empty())
      list.add_norm(network.pooler_norm, name, config.hidden_size, Part::kPooler);
  }
  if (config.head == Head::kLastFour)
    feature_count += count_layers_read(config.head) * config.hidden_size;
  for (std::size_t i = 0; config.head == Head::kTextCnn && i < kKernelSizes.size(); ++i) {
    list.add_linear(network.filters[i], {std::format("text_cnn.filters_{}", kKernelSizes[i])},
                    config.hidden_size, kKernelSizes[i] * kFilterCount, Part::kHead);
    list.items.back().shape = {kFilterCount};  // One bias per filter, shared by its taps.
    feature_count += count_layers_read(config.head) * kFilterCount;
  }
  list.add_linear(network.classifier, {get_classifier_name(config)}, feature_count,
                  network.output_count, Part::kHead);
}

}  // namespace

Network make_empty_network(const Config& config, std::int64_t output_count) {
  const auto make_bias = [](bool is_parameter, std::int64_t size) {
    return is_parameter ? Tensor() : Tensor::zeros({size});
  };
  const BiasConfig& biases = config.biases;
  const std::int64_t hidden = config.hidden_size;
  const kernels::LayerNorm norm{.bias = make_bias(biases.norm, hidden),
                                .epsilon = config.layer_norm_eps};
  const Layer layer{.qkv = {.bias = make_bias(biases.attention, 3 * hidden)},
                    .attention_out = {.bias = make_bias(biases.attention, hidden)},
                    .attention_norm = norm,
                    .up = {.bias = make_bias(biases.feed_forward, count_up_outputs(config))},
                    .down = {.bias = make_bias(biases.feed_forward, hidden)},
                    .output_norm = norm};
  return {.config = config,
          .output_count = output_count,
          .embedding_norm = norm,
          .layers = std::vector(config.layer_count, layer),
          .final_norm = norm,
          .pooler = {.bias = make_bias(biases.pooler, hidden)},
          .pooler_norm = norm};
}

std::string get_classifier_name(const Config& config) {
  if (config.head == Head::kStandard) return std::string(config.architecture.classifier);
  return std::format("{}.classifier", get_enum_name(config.head));
}

std::vector<Parameter> list_parameters(Network& network) {
  const Config& config = network.config;
  const Architecture& architecture = config.architecture;
  const auto make_name = [&](std::string_view name) {
    return std::string(architecture.prefix).append(name);
  };
  const std::int64_t width = config.embedding_size;

  ParameterList list{.has_norm_bias = config.biases.norm};
  list.add_table(network.word_embeddings, make_name(architecture.names.word_embeddings),
                 config.vocab_size, width);
  if (!architecture.has_rotary_positions) {
    list.add_table(network.position_embeddings, make_name("embeddings.position_embeddings"),
                   config.max_positions, width);
  }
  if (architecture.has_token_types) {
    list.add_table(network.token_type_embeddings, make_name("embeddings.token_type_embeddings"),
                   config.type_vocab_size, width);
  }
  list.add_norm(network.embedding_norm, make_name(architecture.names.embedding_norm), width);
  if (architecture.shares_layers) {
    list.add_linear(network.embedding_projection,
                    {make_name("encoder.embedding_hidden_mapping_in")}, width, config.hidden_size);
  }
  for (std::int64_t layer_index = 0; layer_index < config.layer_count; ++layer_index) {
    add_layer(list, config, layer_index, network.layers[layer_index]);
  }
  if (architecture.is_pre_norm) {
    // It is frozen and decayed with the last layer.
    const std::size_t first = list.items.size();
    list.add_norm(network.final_norm, make_name("final_norm"), config.hidden_size);
    for (Parameter& parameter : std::span(list.items).subspan(first))
      parameter.layer = config.layer_count - 1;
  }
  add_head(list, network);
  return std::move(list.items);
}

Network make_native(Network network) {
  for (const Parameter& parameter : list_parameters(network)) {
    *parameter.tensor = kernels::to_native(*parameter.tensor);
  }
  return network;
}

}  // namespace comity::nn
