#include "train/data/label_completion.h"

#include <algorithm>
#include <cstddef>
#include <format>
#include <optional>
#include <string>
#include <utility>

#include "data/labelled/task_match.h"
#include "labels/scheme.h"
#include "labels/spelling.h"
#include "train/data/task_mapping.h"

namespace comity::training {
namespace {

/// `column` with the labels of `task`, in its order. `nullopt` if `task` lacks one of the column's
/// labels, has only one class itself, or treats a benign label of the column as harmful.
std::optional<data::LabelColumn> adopt_task_labels(data::LabelColumn column,
                                                   const LabelScheme& scheme, std::size_t task) {
  const std::vector<data::ColumnLabel> old_labels = std::exchange(column.labels, {});
  for (const Label& label : scheme.tasks[task].labels)
    column.labels.push_back({.name = label.name, .benign = label.benign});
  if (!column.has_benign_label() || !column.has_harmful_label()) return std::nullopt;
  std::vector<int> new_indices;
  for (const data::ColumnLabel& label : old_labels) {
    const std::optional<int> index = data::find_task_label(scheme, task, label.name);
    if (!index) return std::nullopt;
    data::ColumnLabel& new_label = column.labels[*index];
    if (label.benign && !new_label.benign) return std::nullopt;
    new_label.row_count += label.row_count;
    new_label.location = label.location;
    new_indices.push_back(*index);
  }
  for (int& value : column.values) {
    if (value >= 0) value = new_indices[value];
  }
  return column;
}

/// Tries the model's task of the same name, then 0 and 1, then any task with the same named labels.
std::optional<data::LabelColumn> complete_column(const data::LabelColumn& column,
                                                 const LabelScheme& model_scheme) {
  for (std::size_t task = 0; task < model_scheme.tasks.size(); ++task) {
    if (!labels::is_same_label(column.name, model_scheme.tasks[task].name)) continue;
    if (auto completed = adopt_task_labels(column, model_scheme, task)) return completed;
  }
  if (column.is_binary()) {
    LabelScheme binary_scheme;
    labels::add_independent_task(binary_scheme, labels::make_binary_task(column.name));
    return adopt_task_labels(column, binary_scheme, 0);
  }
  for (std::size_t task = 0; task < model_scheme.tasks.size(); ++task) {
    if (auto completed = adopt_task_labels(column, model_scheme, task)) return completed;
  }
  return std::nullopt;
}

bool is_covered_by_model(const data::LabelColumn& column, const LabelScheme& model_scheme) {
  Task task{.name = column.name};
  for (const data::ColumnLabel& label : column.labels)
    task.labels.push_back({.name = label.name, .benign = label.benign});
  LabelScheme data_scheme;
  labels::add_independent_task(data_scheme, std::move(task));
  return covers_all_labels(map_tasks(data_scheme, model_scheme), data_scheme);
}

}  // namespace

void complete_one_class_columns(std::vector<data::LabelColumn>& columns,
                                const std::vector<data::Tiers>& groups,
                                const std::function<LabelScheme()>& get_model_scheme,
                                const Reporter& reporter) {
  const auto has_one_class = [&](const data::Tiers& tiers) {
    const data::LabelColumn& top = columns[tiers.front()];
    return top.has_benign_label() != top.has_harmful_label();
  };
  if (std::ranges::none_of(groups, has_one_class)) return;
  const LabelScheme model_scheme = get_model_scheme();
  std::vector<std::pair<std::size_t, data::LabelColumn>> replacements;
  for (const data::Tiers& tiers : groups) {
    if (has_one_class(tiers)) {
      auto completed = complete_column(columns[tiers.front()], model_scheme);
      if (completed && is_covered_by_model(*completed, model_scheme))
        replacements.emplace_back(tiers.front(), std::move(*completed));
      continue;
    }
    for (const std::size_t index : tiers) {
      if (!columns[index].labels.empty() && !is_covered_by_model(columns[index], model_scheme))
        return;
    }
  }
  for (auto& [index, completed] : replacements) {
    const bool is_benign = columns[index].has_benign_label();
    reporter.warn(std::format(
        "Column '{}' has only {} labels, so the update may {} that task's scores for all posts. "
        "Add posts of the other class, or check the new model with eval --against.",
        completed.name, is_benign ? "benign" : "harmful", is_benign ? "lower" : "raise"));
    columns[index] = std::move(completed);
  }
}

}  // namespace comity::training
