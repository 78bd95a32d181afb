#include <algorithm>
#include <format>
#include <numeric>
#include <utility>

#include "labels/scheme.h"
#include "model/pretrained_labels.h"
#include "model/transformer.h"
#include "model/windows.h"
#include "nn/loading.h"
#include "tensor/checkpoint/safetensors.h"
#include "tensor/copy.h"

namespace comity::model {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Int8Check, passed, posts, flags, changed_flags,
                                                mean_difference)

namespace {

/// Attention's cost is quadratic in the window length, and few classifiers were trained on more.
constexpr std::int64_t kMaxPretrainedWindowTokens = 512;

/// The contents of a checkpoint's files, checked for consistency. The weights are read last, since
/// they are the largest download.
struct TransformerCheckpoint {
  nn::Config config;
  Transformer transformer;  ///< Without its network.
  checkpoint::Weights weights;
};

TransformerCheckpoint read_checkpoint(const FileSource& files, std::int64_t max_tokens,
                                      nn::Head head) {
  const auto config_file = files.require_file("config.json");
  nn::Config config = nn::read_config(config_file);
  config.head = head;
  Transformer transformer{.name = files.name,
                          .files = files,
                          .config = read_json(config_file),
                          .tokenizer = text::Tokenizer::load(files),
                          .window_tokens = std::min(max_tokens, config.get_max_tokens())};
  if (std::cmp_greater(transformer.tokenizer.get_vocabulary_size(), config.vocab_size)) {
    throw InputError(
        std::format("The tokenizer of {} has {} tokens, but the encoder has vocab_size = {}. Use "
                    "the tokenizer that "
                    "came with the weights.",
                    files.name, transformer.tokenizer.get_vocabulary_size(), config.vocab_size));
  }
  if (transformer.tokenizer.get_prefix_ids().empty()) {
    throw InputError(std::format(
        "The tokenizer of {} adds no prefix token such as [CLS]. Use the tokenizer that "
        "came with the weights.",
        files.name));
  }
  if (get_text_token_capacity(transformer.tokenizer, transformer.window_tokens) < 1) {
    throw InputError(std::format(
        "A maximum sequence length of {} leaves no text tokens after the special tokens of {}.",
        transformer.window_tokens, files.name));
  }
  checkpoint::Weights weights = read_merged_weights(files, config.architecture);
  // An adapter without a config.json of its own may have replaced its base model's head.
  if (files.base && std::cmp_not_equal(transformer.config.value("id2label", Json()).size(),
                                       nn::count_classifier_outputs(config, weights))) {
    transformer.config.erase("id2label");
  }
  return {config, std::move(transformer), std::move(weights)};
}

Transformer load_checkpoint_classifier(TransformerCheckpoint loaded) {
  if (nn::count_classifier_outputs(loaded.config, loaded.weights) == 0) {
    throw InputError(std::format(
        "{0} is an encoder with no classification head. Train one with: comity train FILE "
        "--encoder {0} -o DIR",
        loaded.transformer.name));
  }
  loaded.transformer.network = nn::load_classifier_for_inference(loaded.config, loaded.weights);
  return std::move(loaded.transformer);
}

void truncate_layers(std::int64_t layers, nn::Config& config, Transformer& transformer) {
  if (config.architecture.shares_layers && config.layer_count > 1) {
    throw InputError(std::format("{} has several shared layers, so its depth cannot be reduced.",
                                 transformer.name));
  }
  config.layer_order.resize(std::min(layers, std::ssize(config.layer_order)));
  config.layer_count = config.layer_order.back() + 1;
  transformer.config[config.architecture.keys.layers] = config.layer_order.size();
  // transformers requires one type per layer.
  if (const auto types = transformer.config.find("layer_types");
      types != transformer.config.end() && types->is_array() &&
      types->size() > config.layer_order.size()) {
    types->erase(types->begin() + std::ssize(config.layer_order), types->end());
  }
}

bool is_flag_group(const LabelScheme& scheme, const Group& group) {
  return group.tasks.size() == 1 && labels::is_binary_task(scheme.tasks[group.tasks.front()]);
}

/// As in transformers, a 0/1 task has one logit, and any other group one per combination.
std::vector<std::int64_t> count_logits_per_group(const LabelScheme& scheme, bool binary) {
  std::vector<std::int64_t> logits_per_group;
  logits_per_group.reserve(scheme.groups.size());
  for (const Group& group : scheme.groups) {
    logits_per_group.push_back(
        binary || is_flag_group(scheme, group) ? 1 : std::ssize(group.combinations));
  }
  return logits_per_group;
}

std::vector<std::string> make_logit_names(const LabelScheme& scheme, bool binary) {
  std::vector<std::string> names;
  for (const Group& group : scheme.groups) {
    const std::string& task = scheme.tasks[group.tasks.front()].name;
    if (is_flag_group(scheme, group)) {
      names.push_back(task);
      continue;
    }
    for (const Combination& combination : std::span(group.combinations).subspan(binary ? 1 : 0)) {
      names.push_back((scheme.groups.size() > 1 ? task + "=" : "") +
                      labels::get_combination_name(scheme, group, combination));
    }
  }
  return names;
}

void write_head_config(Json& config, const nn::Architecture& architecture,
                       const std::vector<std::string>& names, bool is_single_label) {
  for (const char* stale_key : {"id2label", "label2id", "num_labels", "_num_labels",
                                "_name_or_path", "tokenizer_class", "torch_dtype", "auto_map"}) {
    config.erase(stale_key);
  }
  config["architectures"] = Json::array({architecture.class_name});
  config["dtype"] = "float32";
  config["problem_type"] =
      is_single_label ? "single_label_classification" : "multi_label_classification";
  for (std::size_t id = 0; id < names.size(); ++id) {
    config["id2label"][std::to_string(id)] = names[id];
    config["label2id"][names[id]] = id;
  }
}

}  // namespace

Transformer read_pretrained_classifier(const FileSource& files) {
  return load_checkpoint_classifier(
      read_checkpoint(files, kMaxPretrainedWindowTokens, nn::Head::kStandard));
}

Transformer read_for_training(const FileSource& files, const LabelScheme& scheme,
                              std::int64_t max_tokens, std::int64_t layers,
                              const HeadOptions& head) {
  auto [config, transformer, weights] = read_checkpoint(files, max_tokens, head.kind);
  if (layers > 0) truncate_layers(layers, config, transformer);
  const std::vector<std::string> names = make_logit_names(scheme, head.binary);
  const std::vector<std::string> checkpoint_names =
      with_file_context(files.require_file("config.json"), [&] {
        return get_output_names(transformer.config, nn::count_classifier_outputs(config, weights));
      });
  if (std::ranges::is_permutation(names, checkpoint_names)) {
    std::vector<std::int64_t> rows;
    rows.reserve(names.size());
    for (const auto& name : names)
      rows.push_back(std::ranges::find(checkpoint_names, name) - checkpoint_names.begin());
    transformer.network = nn::load_classifier(config, weights);
    kernels::Linear& classifier = transformer.network.classifier;
    classifier = {select_rows(classifier.weight, rows), select_rows(classifier.bias, rows)};
  } else {
    transformer.network = nn::load_encoder(config, weights, std::ssize(names), head.initializer);
  }
  transformer.logits_per_group = count_logits_per_group(scheme, head.binary);
  write_head_config(transformer.config, config.architecture, names,
                    transformer.logits_per_group.size() == 1 && names.size() > 1);
  return transformer;
}

Json save_transformer(const Transformer& transformer, const std::filesystem::path& directory) {
  write_json(directory / "config.json", transformer.config);
  transformer.tokenizer.save(directory, static_cast<int>(transformer.window_tokens));
  // Encoders that were pretrained in fp16 keep such values under LoRA, and the embedding table is
  // most of a multilingual encoder.
  nn::Network network = transformer.network;
  network.word_embeddings =
      convert_to_float16_if_exact(kernels::to_native(network.word_embeddings));
  checkpoint::write_safetensors(directory / "model.safetensors",
                                nn::make_state_dict(std::move(network)));
  Json entry{{"kind", "transformer"},
             {"head", get_enum_name(transformer.network.config.head)},
             {"cleaning", transformer.cleaner.get_steps()},
             {"window_tokens", transformer.window_tokens},
             {"long_posts", get_enum_name(transformer.long_posts)},
             {"logits_per_group", transformer.logits_per_group},
             {"int8_check", transformer.int8_check ? Json(*transformer.int8_check) : Json()}};
  if (transformer.adapter) {
    write_peft_adapter(*transformer.adapter, directory / kAdapterDirectoryName);
    write_json(directory / kAdapterDirectoryName / "config.json", transformer.config);
    entry["has_adapter"] = true;
  }
  return entry;
}

std::shared_ptr<const Scorer> load_transformer(const FileSource& files, const LabelScheme& scheme,
                                               const Json& entry, const Hardware& hardware,
                                               const Reporter& reporter) {
  const auto head = parse_json_enum<nn::Head>(entry.at("head"));
  const std::int64_t window_tokens = entry.at("window_tokens");
  if (window_tokens < 1)
    throw CorruptFileError(std::format("window_tokens is {}; expected at least 1", window_tokens));
  Transformer transformer = load_checkpoint_classifier(read_checkpoint(files, window_tokens, head));
  transformer.long_posts = parse_json_enum<LongPosts>(entry.at("long_posts"));
  transformer.set_cleaning_steps(entry.at("cleaning"));
  if (const Json check = entry.value("int8_check", Json()); !check.is_null()) {
    transformer.int8_check = check.get<Int8Check>();
  }
  if (entry.value("has_adapter", false)) transformer.adapter = find_peft_adapter(files);
  auto& logit_counts = entry.at("logits_per_group").get_to(transformer.logits_per_group);
  const auto matches_group = [](std::int64_t width, const Group& group) {
    return (width == 1 ? 2 : width) == std::ssize(group.combinations);
  };
  if (!std::ranges::equal(logit_counts, scheme.groups, matches_group) ||
      std::reduce(logit_counts.begin(), logit_counts.end()) != transformer.network.output_count) {
    throw CorruptFileError("logits_per_group does not match the labels or the weights");
  }
  return make_scorer(std::move(transformer), scheme, hardware, reporter);
}

}  // namespace comity::model
