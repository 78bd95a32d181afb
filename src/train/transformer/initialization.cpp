#include "train/transformer/initialization.h"

#include <algorithm>
#include <cstdint>
#include <format>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "distributed/consistency.h"
#include "nn/gpu_self_check.h"
#include "tensor/copy.h"
#include "torch_backend/network.h"
#include "train/data/identity_augmentation.h"
#include "train/data/task_mapping.h"
#include "train/transformer/gradient_check.h"
#include "train/transformer/head_transfer.h"
#include "train/transformer/lora.h"

namespace comity::training {
namespace {

constexpr auto kCpuComputeType = kernels::ComputeType::kInt16;

std::string describe_device(const nn::DeviceConfig& device_config) {
  if (device_config.device.is_cpu()) return "CPU";
  return std::format("GPU, in {}",
                     device_config.compute_type == kernels::ComputeType::kFloat ? "fp32" : "bf16");
}

/// A hash of the encoder's configuration and weights, and of the token ids. It omits the new head,
/// whose random weights are rounded differently on some processors.
std::string compute_encoder_digest(model::Transformer& transformer,
                                   const TokenizedDataset& dataset) {
  std::uint64_t digest = hash_text(to_json_line(transformer.config));
  for (const nn::Parameter& parameter : nn::list_parameters(transformer.network)) {
    if (parameter.part != nn::Parameter::Part::kEncoder) continue;
    const Tensor& values = *parameter.tensor;
    digest = hash_text({static_cast<const char*>(values.storage().data), values.nbytes()}, digest);
  }
  for (const text::TokenIds& sequence : dataset.sequences) {
    for (const text::TokenId id : sequence) digest = combine_hash(digest, id);
  }
  return std::format("{:016x}", digest);
}

/// Sets the biases of a new head to the class priors of `set`. Otherwise the adapters, at their
/// high learning rate, fit the priors of imbalanced tasks by making the encoder's output constant.
void initialize_biases(const Recipe& recipe, const data::TrainingSet& set,
                       model::Transformer& transformer) {
  const Objective objective(
      set, recipe, torch_backend::GroupedSoftmax(transformer.logits_per_group).get_class_count());
  labels::Calibration priors;
  for (std::vector<double>& logits : objective.compute_prior_logits())
    priors.push_back({.temperature = 1, .biases = std::move(logits)});
  fold_calibration(priors, transformer);
}

model::Transformer read_with_new_head(const Recipe& recipe, const Encoder& encoder,
                                      const data::TrainingSet& set, const Reporter& reporter) {
  const LabelScheme& scheme = set.scheme;
  const std::optional<SourceClassifier>& source = encoder.classifier;
  nn::Head head = recipe.head;
  std::vector<std::string> cleaning = recipe.cleaning;
  if (source && source->inheritance == Inheritance::kHeadAndCleaning) {
    cleaning = source->transformer.cleaner.get_steps();
    if (!map_tasks(scheme, source->scheme).empty()) head = source->transformer.network.config.head;
  }
  model::Transformer transformer = model::read_for_training(
      encoder.files, scheme, recipe.max_tokens, recipe.encoder_layers,
      {head, recipe.loss == Loss::kBinary, torch_backend::make_normal_initializer(recipe.seed)});
  transformer.set_cleaning_steps(std::move(cleaning));
  transformer.long_posts = recipe.long_posts;
  const bool has_new_logits = !source || !has_whole_source_head(*source, transformer);
  if (recipe.lora_rank > 0 && has_new_logits) initialize_biases(recipe, set, transformer);
  if (source) transfer_head(*source, scheme, transformer, reporter);
  return transformer;
}

}  // namespace

data::TrainingSet prepare_training_set(const Recipe& recipe, const data::TrainingSet& set) {
  data::TrainingSet prepared = add_identity_mentions(set, recipe.harmless_mentions, recipe.seed);
  if (recipe.loss != Loss::kBinary) return prepared;
  // A single logit belongs to a group's second combination, which should be the harmful one.
  for (Group& group : prepared.scheme.groups) {
    std::ranges::stable_partition(group.combinations, [&](const Combination& combination) {
      return !labels::is_harmful(prepared.scheme, group, combination);
    });
  }
  return prepared;
}

model::Transformer initialize_transformer(const TrainingContext& context, const Encoder& encoder,
                                          const data::TrainingSet& set) {
  const Recipe& recipe = context.recipe;
  const Reporter& reporter = context.reporter;
  model::Transformer transformer =
      encoder.classifier && encoder.classifier->inheritance == Inheritance::kEverything
          ? encoder.classifier->transformer
          : read_with_new_head(recipe, encoder, set, reporter);
  transformer.network.word_embeddings = convert_to_float32(transformer.network.word_embeddings);
  if (const auto rate = recipe.dropout) transformer.network.config.dropout = {*rate, *rate, *rate};
  initialize_adapters(transformer, recipe);
  if (recipe.lora_rank == 0) return transformer;
  if (const auto problem = find_base_model_problem(transformer.files, context))
    reporter.note(std::format("Only the merged weights are saved, since {}", *problem));
  return transformer;
}

nn::DeviceConfig select_training_device(const TrainingContext& context,
                                        model::Transformer& transformer, BatchLoader& loader) {
  const nn::Config& config = transformer.network.config;
  const nn::DeviceConfig device_config =
      nn::select_device(context.hardware, config, kCpuComputeType);
  if (context.process_group.is_distributed()) {
    distributed::check_rank_consistency(
        context.process_group,
        {{"device", describe_device(device_config)},
         {"encoder hash", compute_encoder_digest(transformer, loader.get_dataset())}});
  }
  if (device_config.device.is_cpu()) return device_config;

  const std::vector<std::string> failures =
      context.process_group.all_gather(nn::run_self_check([&] {
        if (context.hardware.device != Device::kAuto) return;
        check_gpu_gradients(device_config, transformer.network,
                            torch_backend::GroupedSoftmax(transformer.logits_per_group),
                            loader.make_batch(0));
      }));
  const auto failure = std::ranges::find_if_not(failures, &std::string::empty);
  if (failure != failures.end()) {
    return nn::fall_back_to_cpu(context.hardware, config, kCpuComputeType, *failure,
                                context.reporter);
  }
  context.reporter.note(std::format("Using the {}.", describe_device(device_config)));
  return device_config;
}

}  // namespace comity::training
