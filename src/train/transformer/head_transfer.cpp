#include "train/transformer/head_transfer.h"

#include <algorithm>
#include <format>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

#include "model/peft_format.h"
#include "model/pretrained_labels.h"
#include "torch_backend/interop.h"
#include "train/data/task_mapping.h"

namespace comity::training {
namespace {

using torch_backend::from_torch;
using torch_backend::to_torch;

/// For each group, a new matrix with one row per combination: its weights, then its bias. A single
/// logit is that of the second combination, relative to a zero row.
torch_backend::Tensors split_head(const model::Transformer& transformer) {
  const kernels::Linear& classifier = transformer.network.classifier;
  torch_backend::Tensors groups =
      at::cat({to_torch(classifier.weight), to_torch(classifier.bias).unsqueeze(1)}, 1)
          .cpu()
          .split_with_sizes(transformer.logits_per_group);
  for (at::Tensor& rows : groups) {
    if (rows.size(0) == 1) rows = at::cat({rows.new_zeros(rows.sizes()), rows});
  }
  return groups;
}

std::vector<std::string> get_logit_names(const model::Transformer& transformer) {
  return model::get_output_names(transformer.config, transformer.network.output_count);
}

/// The inverse of `split_head`.
void replace_head(torch_backend::Tensors groups, model::Transformer& transformer) {
  for (std::size_t g = 0; g < groups.size(); ++g) {
    if (transformer.logits_per_group[g] == 1) groups[g] = groups[g].diff(1, 0);
  }
  const at::Tensor rows = at::cat(groups);
  const auto copy_to_native = [](const at::Tensor& view) {
    return kernels::to_native(from_torch(view.clone(at::MemoryFormat::Contiguous)));
  };
  transformer.network.classifier.weight = copy_to_native(rows.slice(1, 0, -1));
  transformer.network.classifier.bias = copy_to_native(rows.select(1, -1));
  if (!transformer.adapter) return;
  // The adapter has its own copy of the head.
  const std::string name =
      std::string(model::kPeftTensorPrefix) + nn::get_classifier_name(transformer.network.config);
  transformer.adapter->weights.tensors[name + ".weight"] = transformer.network.classifier.weight;
  transformer.adapter->weights.tensors[name + ".bias"] = transformer.network.classifier.bias;
}

/// Divides the probability of `source_row` among the `rows` at `indices`, which keep their
/// differences. With equal rows, the encoder would get no gradient that separates those classes.
void distribute_source_row(const at::Tensor& source_row, const at::Tensor& indices,
                           const at::Tensor& rows) {
  const at::Tensor offsets = rows.index_select(0, indices);
  const at::Tensor weights = offsets.slice(1, 0, -1);
  const at::Tensor biases = offsets.select(1, -1);
  weights.sub_(weights.mean(0));
  biases.sub_(biases.logsumexp(0));
  rows.index_copy_(0, indices, offsets.add(source_row));
}

/// Overwrites the `rows` of `group` that `mappings` relate to `source_group`.
void copy_group_rows(const Group& group, const Group& source_group,
                     std::span<const TaskMapping> mappings, const at::Tensor& source_rows,
                     const at::Tensor& rows) {
  std::map<std::vector<std::int64_t>, std::vector<std::int64_t>> indices_by_source;
  for (std::int64_t c = 0; c < std::ssize(group.combinations); ++c) {
    std::vector<std::int64_t> source_indices;
    for (std::int64_t index = 0; index < std::ssize(source_group.combinations); ++index) {
      const auto agrees = [&](const TaskMapping& mapping) {
        const auto tier = std::ranges::find(group.tasks, mapping.data_task) - group.tasks.begin();
        return mapping.allows(group.combinations[c][tier], source_group,
                              source_group.combinations[index]);
      };
      if (std::ranges::all_of(mappings, agrees)) source_indices.push_back(index);
    }
    if (!source_indices.empty()) indices_by_source[source_indices].push_back(c);
  }
  for (const auto& [source_indices, indices] : indices_by_source) {
    distribute_source_row(source_rows.index_select(0, at::tensor(source_indices)).mean(0),
                          at::tensor(indices), rows);
  }
}

/// Returns the mappings that it used. A group takes its rows from one group of the source.
std::vector<TaskMapping> copy_matching_rows(const SourceClassifier& source,
                                            const LabelScheme& scheme,
                                            model::Transformer& transformer) {
  std::vector<TaskMapping> mappings = map_tasks(scheme, source.scheme);
  if (source.inheritance == Inheritance::kMatchingOrToxicityLogits) {
    const auto fallback = map_harm_to_toxicity(scheme, source.scheme);
    if (fallback && !std::ranges::contains(mappings, fallback->data_task, &TaskMapping::data_task))
      mappings.push_back(*fallback);
  }
  if (mappings.empty()) return {};
  const torch_backend::Tensors source_rows = split_head(source.transformer);
  const torch_backend::Tensors rows = split_head(transformer);
  std::vector<TaskMapping> used_mappings;
  for (std::size_t g = 0; g < scheme.groups.size(); ++g) {
    for (std::size_t source_index = 0; source_index < source.scheme.groups.size(); ++source_index) {
      const Group& source_group = source.scheme.groups[source_index];
      std::vector<TaskMapping> group_mappings = mappings;
      std::erase_if(group_mappings, [&](const TaskMapping& mapping) {
        return !std::ranges::contains(scheme.groups[g].tasks, mapping.data_task) ||
               !std::ranges::contains(source_group.tasks, mapping.model_task);
      });
      if (group_mappings.empty()) continue;
      copy_group_rows(scheme.groups[g], source_group, group_mappings, source_rows[source_index],
                      rows[g]);
      used_mappings.append_range(group_mappings);
      break;
    }
  }
  replace_head(rows, transformer);
  transformer.network.filters = source.transformer.network.filters;
  return used_mappings;
}

void report_transfer(const SourceClassifier& source, const LabelScheme& scheme,
                     std::span<const TaskMapping> mappings, const Reporter& reporter) {
  const std::string& name = source.transformer.name;
  if (!mappings.empty()) {
    reporter.note(std::format("Kept the head of {} for: {}.", name,
                              describe_mappings(mappings, scheme, source.scheme)));
  }
  const std::string new_tasks = list_unmapped_tasks(scheme, mappings, &TaskMapping::data_task);
  if (!new_tasks.empty()) reporter.note(std::format("New head for: {}.", new_tasks));
  const std::string dropped =
      list_unmapped_tasks(source.scheme, mappings, &TaskMapping::model_task);
  if (dropped.empty() || source.inheritance == Inheritance::kMatchingOrToxicityLogits) return;
  if (source.inheritance != Inheritance::kMatchingLogits) {
    reporter.note(std::format("Dropped the head of {} for: {}.", name, dropped));
    return;
  }
  reporter.warn(std::format(
      "Dropped the head of {0} for: {1}. With --encoder, the model has only the data's tasks. To "
      "continue training that classifier, pass --init {0} instead.",
      name, dropped));
}

}  // namespace

bool has_whole_source_head(const SourceClassifier& source, const model::Transformer& transformer) {
  return source.transformer.network.config.head == transformer.network.config.head &&
         std::ranges::is_permutation(get_logit_names(source.transformer),
                                     get_logit_names(transformer));
}

void transfer_head(const SourceClassifier& source, const LabelScheme& scheme,
                   model::Transformer& transformer, const Reporter& reporter) {
  if (has_whole_source_head(source, transformer)) {
    reporter.note(std::format("Kept the head of {} for all tasks.", source.transformer.name));
    return;
  }
  const bool has_same_head =
      source.transformer.network.config.head == transformer.network.config.head;
  report_transfer(
      source, scheme,
      has_same_head ? copy_matching_rows(source, scheme, transformer) : std::vector<TaskMapping>(),
      reporter);
}

void fold_calibration(const labels::Calibration& calibration, model::Transformer& transformer) {
  if (calibration.empty()) return;
  torch_backend::Tensors groups = split_head(transformer);
  for (std::size_t g = 0; g < groups.size(); ++g) {
    groups[g] = groups[g].div(calibration[g].temperature);
    groups[g].select(1, -1).add_(at::tensor(calibration[g].biases).to(at::kFloat));
  }
  replace_head(std::move(groups), transformer);
}

labels::Calibration invert_calibration(labels::Calibration calibration) {
  for (auto& [temperature, biases] : calibration) {
    for (double& bias : biases) bias *= -temperature;
    temperature = 1 / temperature;
  }
  return calibration;
}

}  // namespace comity::training
