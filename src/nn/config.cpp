#include "nn/config.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <string>
#include <string_view>

#include "base/strings.h"
#include "nn/config_file.h"
#include "nn/rotary_config.h"

namespace comity::nn {
namespace {

constexpr std::int64_t kMaxSize = ConfigFile::kMaxSize;
constexpr std::int64_t kMaxLayers = ConfigFile::kMaxLayers;

Architecture find_architecture(const ConfigFile& file) {
  const auto type = file.get<std::string>("model_type", "");
  const auto architectures = get_architectures();
  const auto match = std::ranges::find(architectures, type, &Architecture::model_type);
  if (match == architectures.end()) {
    file.throw_input_error(
        std::format("has the model_type '{}'; supported types: {}", type,
                    join(std::views::transform(architectures, &Architecture::model_type))));
  }
  if (!match->has_rotary_positions &&
      file.get<std::string>("position_embedding_type", "absolute") != "absolute") {
    file.throw_input_error(
        "has a position_embedding_type other than 'absolute', which is not supported");
  }
  if (file.get("is_decoder", false))
    file.throw_input_error("has is_decoder = true; expected an encoder");
  return *match;
}

kernels::Activation find_activation(const ConfigFile& file, std::string_view key,
                                    const std::string& fallback) {
  const std::string name = file.get(key, fallback);
  if (name == "gelu" || name == "gelu_python") return kernels::Activation::kGelu;
  if (name == "gelu_new" || name == "gelu_fast" || name == "gelu_pytorch_tanh") {
    return kernels::Activation::kTanhGelu;
  }
  if (name == "relu") return kernels::Activation::kRelu;
  file.throw_input_error(
      std::format("has the activation '{}'; only GELU and ReLU are supported", name));
}

void arrange_layers(const ConfigFile& file, Config& config) {
  const std::int64_t depth = file.get_size(config.architecture.keys.layers, 0, kMaxLayers);
  std::int64_t group_count = depth;
  if (config.architecture.shares_layers) {
    group_count = file.get_size("num_hidden_groups", 1, depth);
    config.layers_per_group = file.get_size("inner_group_num", 1, kMaxLayers / depth);
  }
  config.layer_count = group_count * config.layers_per_group;
  for (std::int64_t step = 0; step < depth; ++step) {
    for (std::int64_t inner = 0; inner < config.layers_per_group; ++inner) {
      config.layer_order.push_back((step * group_count / depth * config.layers_per_group) + inner);
    }
  }
}

void read_pre_norm_settings(const ConfigFile& file, Config& config) {
  config.dropout.embedding = file.get_rate("embedding_dropout", 0);
  config.dropout.head = file.get_rate(config.architecture.keys.head_dropout, 0);
  config.biases = {.attention = file.get("attention_bias", false),
                   .feed_forward = file.get("mlp_bias", false),
                   .norm = file.get("norm_bias", false),
                   .pooler = file.get("classifier_bias", false)};
  config.pooler_activation = find_activation(file, "classifier_activation", "gelu");
  const auto pooling = file.get<std::string>("classifier_pooling", "cls");
  if (pooling != "cls" && pooling != "mean") {
    file.throw_input_error(
        std::format("has classifier_pooling = '{}'; expected 'cls' or 'mean'", pooling));
  }
  config.pooler_reads_mean = pooling == "mean";
}

Config parse_config(const ConfigFile& file) {
  const Architecture architecture = find_architecture(file);
  const ConfigDefaults& defaults = architecture.defaults;
  Config config{.architecture = architecture};
  config.vocab_size = file.get_size("vocab_size");
  config.pad_id =
      std::clamp<std::int64_t>(file.get("pad_token_id", architecture.pad_id), -1, kMaxSize);
  config.max_positions = file.get_size("max_position_embeddings", defaults.max_positions);
  config.first_position = architecture.positions_follow_pad_id ? config.pad_id + 1 : 0;
  config.type_vocab_size = architecture.has_token_types ? file.get_size("type_vocab_size", 2) : 0;
  config.hidden_size = file.get_size(architecture.keys.hidden);
  config.embedding_size =
      architecture.shares_layers ? file.get_size("embedding_size", 128) : config.hidden_size;
  config.intermediate_size = file.get_size(architecture.keys.intermediate);
  config.head_count = file.get_size(architecture.keys.heads);
  if (config.hidden_size % config.head_count != 0)
    file.throw_input_error(std::format("has {} = {}, which is not a multiple of {} = {}",
                                       architecture.keys.hidden, config.hidden_size,
                                       architecture.keys.heads, config.head_count));
  arrange_layers(file, config);
  config.activation = find_activation(file, architecture.keys.activation,
                                      architecture.shares_layers ? "gelu_new" : "gelu");
  config.layer_norm_eps = file.get_rate(architecture.keys.norm_epsilon, defaults.norm_epsilon);
  config.initializer_range = std::abs(file.get("initializer_range", 0.02));
  config.dropout.hidden = file.get_rate(architecture.keys.hidden_dropout, defaults.dropout);
  config.dropout.attention = file.get_rate(architecture.keys.attention_dropout, defaults.dropout);
  config.dropout.head = file.get_rate(architecture.keys.head_dropout, config.dropout.hidden);
  if (architecture.has_rotary_positions) config.rotary = read_rotary_config(file, config);
  if (architecture.is_pre_norm) read_pre_norm_settings(file, config);
  return config;
}

}  // namespace

Config read_config(const std::filesystem::path& file) {
  return with_file_context(file, [&] { return parse_config(ConfigFile(file)); });
}

}  // namespace comity::nn
