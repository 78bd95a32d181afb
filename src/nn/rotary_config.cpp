#include "nn/rotary_config.h"

#include <cstdint>
#include <format>
#include <string>
#include <vector>

namespace comity::nn {
namespace {

constexpr const char* kGlobalLayerType = "full_attention";
constexpr const char* kLocalLayerType = "sliding_attention";

double read_rope_theta(const ConfigFile& file, const char* layer_type, double fallback) {
  Json parameters = file.get("rope_parameters", Json::object()).value(layer_type, Json());
  if (parameters.is_null()) parameters = Json::object();
  parameters.update(file.get("rope_scaling", Json::object()));
  const std::string type = parameters.value("rope_type", parameters.value("type", "default"));
  if (type != "default")
    file.throw_input_error(std::format("has the rope_type '{}'; expected 'default'", type));
  const double theta = parameters.value("rope_theta", fallback);
  if (theta < 1) {
    file.throw_input_error(
        std::format("has rope_theta = {} for {}; expected at least 1", theta, layer_type));
  }
  return theta;
}

std::vector<bool> read_local_layers(const ConfigFile& file, std::int64_t layer_count) {
  const auto layer_types = file.get("layer_types", std::vector<std::string>());
  std::vector<bool> is_local;
  if (layer_types.empty()) {
    const std::int64_t period = file.get_size("global_attn_every_n_layers", 3);
    for (std::int64_t i = 0; i < layer_count; ++i) is_local.push_back(i % period != 0);
    return is_local;
  }
  if (std::ssize(layer_types) != layer_count) {
    file.throw_input_error(std::format("has {} layer_types, but num_hidden_layers = {}",
                                       layer_types.size(), layer_count));
  }
  for (const std::string& type : layer_types) {
    if (type != kGlobalLayerType && type != kLocalLayerType) {
      file.throw_input_error(std::format("has '{}' in layer_types; expected '{}' or '{}'", type,
                                         kGlobalLayerType, kLocalLayerType));
    }
    is_local.push_back(type == kLocalLayerType);
  }
  return is_local;
}

}  // namespace

RotaryConfig read_rotary_config(const ConfigFile& file, const Config& config) {
  if (const std::int64_t head_size = config.hidden_size / config.head_count; head_size % 2 != 0) {
    file.throw_input_error(std::format(
        "has an attention head size of {}; rotary positions need an even size", head_size));
  }
  const double global_theta = file.get("global_rope_theta", 160'000.0);
  // In transformers 4, an explicit null selects the global value.
  const double local_theta =
      file.get("local_rope_theta", file.contains("local_rope_theta") ? global_theta : 10'000.0);
  return {.global_theta = read_rope_theta(file, kGlobalLayerType, global_theta),
          .local_theta = read_rope_theta(file, kLocalLayerType, local_theta),
          .window_radius = file.get_size("local_attention", 128) / 2,
          .is_local = read_local_layers(file, config.layer_count)};
}

}  // namespace comity::nn
