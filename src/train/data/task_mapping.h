#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "comity/labels.h"
#include "data/evaluation_set.h"

// Relates the tasks of the training data to those of an existing model.

namespace comity::training {

struct TaskMapping {
  std::size_t data_task = 0;
  std::size_t model_task = 0;
  /// For each label of the data's task, the labels of the model's task that agree with it. Empty
  /// for a label that the model lacks.
  std::vector<std::vector<int>> model_labels;

  /// Whether `combination` of the model's `group` agrees with `data_label`. Requires `model_task`
  /// to be in `group`.
  [[nodiscard]] bool allows(int data_label, const Group& group,
                            const Combination& combination) const;
};

/// One mapping for each task of `data_scheme` that the model has. The first rule that applies wins:
/// 1. A task of the same name that shares a harmful label.
/// 2. For a 0/1 task, the only 0/1 task whose name is an alias.
/// 3. For another task, a task that has all of its labels.
/// 4. For a 0/1 task, the harmful labels whose name is an alias: `insult` is HASOC's OFFN.
/// 5. For `toxicity` and a model of one group, the harmful labels of the top tier.
std::vector<TaskMapping> map_tasks(const LabelScheme& data_scheme, const LabelScheme& model_scheme);

/// Maps the top tier of `data_scheme` to the model's 0/1 task `toxicity`, by the polarity of its
/// labels. `nullopt` unless the data has one group, whose top tier has labels of both polarities:
/// one of several independent tasks, such as spam, need not be a kind of toxicity.
std::optional<TaskMapping> map_harm_to_toxicity(const LabelScheme& data_scheme,
                                                const LabelScheme& model_scheme);

/// Whether the model has every task and label of `data_scheme`.
bool covers_all_labels(std::span<const TaskMapping> mappings, const LabelScheme& data_scheme);

/// Redirects `mappings` from a composite model to one of its members. Omits those that do not
/// distinguish any of the member's labels.
std::vector<TaskMapping> map_to_member(std::span<const TaskMapping> mappings,
                                       const LabelScheme& model_scheme,
                                       const LabelScheme& member_scheme);

/// Such as "insult, toxicity (its toxic)".
std::string describe_mappings(std::span<const TaskMapping> mappings, const LabelScheme& data_scheme,
                              const LabelScheme& model_scheme);

/// The comma-separated names of the tasks of `scheme` that no mapping has as its `task_member`.
std::string list_unmapped_tasks(const LabelScheme& scheme, std::span<const TaskMapping> mappings,
                                std::size_t TaskMapping::* task_member);

/// `rows` with gold columns for `model_scheme`. A column that separates harmful from benign labels,
/// but does not determine the label, is scored against `flagged`; any other such column is dropped.
/// If no column remains, the result is empty.
data::EvaluationSet map_evaluation_set(data::EvaluationSet rows,
                                       std::span<const TaskMapping> mappings,
                                       const LabelScheme& data_scheme,
                                       const LabelScheme& model_scheme);

}  // namespace comity::training
