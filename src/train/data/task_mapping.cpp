#include "train/data/task_mapping.h"

#include <algorithm>
#include <format>
#include <functional>
#include <optional>
#include <utility>

#include "base/strings.h"
#include "data/labelled/label_column.h"
#include "data/labelled/task_match.h"
#include "labels/aliases.h"
#include "labels/scheme.h"
#include "labels/spelling.h"

namespace comity::training {
namespace {

using LabelLists = std::vector<std::vector<int>>;

bool has_empty_list(const LabelLists& lists) {
  return std::ranges::any_of(lists, [](const auto& list) { return list.empty(); });
}

/// Matches labels by name and polarity. `nullopt` unless a harmful label of `task` matches.
std::optional<LabelLists> match_label_names(const Task& task, const LabelScheme& model_scheme,
                                            std::size_t model_task) {
  const std::vector<Label>& model_labels = model_scheme.tasks[model_task].labels;
  // A pretrained classifier's identity labels are benign, but 1 is harmful in any data file.
  const bool ignores_polarity = std::ranges::all_of(model_labels, &Label::benign);
  LabelLists lists;
  bool has_harmful_match = false;
  for (const Label& label : task.labels) {
    std::vector<int>& list = lists.emplace_back();
    const std::optional<int> index = data::find_task_label(model_scheme, model_task, label.name);
    if (!index || (model_labels[*index].benign != label.benign && !ignores_polarity)) continue;
    list.push_back(*index);
    has_harmful_match |= !label.benign;
  }
  return has_harmful_match ? std::optional(std::move(lists)) : std::nullopt;
}

/// For a 0/1 task: 1 is the harmful labels that satisfy `is_positive`, and 0 is all other labels.
std::optional<LabelLists> partition_labels(const Task& model_task,
                                           const std::function<bool(const Label&)>& is_positive) {
  LabelLists lists(2);
  for (int index = 0; const Label& label : model_task.labels)
    lists[!label.benign && is_positive(label) ? 1 : 0].push_back(index++);
  return has_empty_list(lists) ? std::nullopt : std::optional(std::move(lists));
}

std::optional<TaskMapping> map_task(const LabelScheme& data_scheme, std::size_t data_task,
                                    const LabelScheme& model_scheme) {
  const Task& task = data_scheme.tasks[data_task];
  const std::vector<Task>& model_tasks = model_scheme.tasks;
  const bool is_binary = labels::is_binary_task(task);
  const auto is_binary_alias = [&](const Task& other) {
    return is_binary && labels::is_binary_task(other) && labels::is_alias(task.name, other.name);
  };
  using Rule = std::function<std::optional<LabelLists>(std::size_t model_task)>;
  const std::vector<Rule> rules{
      [&](std::size_t t) {
        return labels::is_same_label(task.name, model_tasks[t].name)
                   ? match_label_names(task, model_scheme, t)
                   : std::nullopt;
      },
      [&](std::size_t t) {
        return is_binary_alias(model_tasks[t]) &&
                       std::ranges::count_if(model_tasks, is_binary_alias) == 1
                   ? match_label_names(task, model_scheme, t)
                   : std::nullopt;
      },
      [&](std::size_t t) {
        // Unrelated tasks can have the same numeric or boolean labels.
        const bool has_named_labels = std::ranges::none_of(
            task.labels, [](const Label& label) { return data::is_coded_label(label.name); });
        auto lists = has_named_labels ? match_label_names(task, model_scheme, t) : std::nullopt;
        return lists && !has_empty_list(*lists) ? lists : std::nullopt;
      },
      [&](std::size_t t) {
        const auto is_alias = [&](const Label& label) {
          return labels::is_alias(task.name, label.name);
        };
        return is_binary ? partition_labels(model_tasks[t], is_alias) : std::nullopt;
      },
      [&](std::size_t t) {
        const bool is_overall_harm = is_binary && labels::is_alias("toxicity", task.name) &&
                                     model_scheme.groups.size() == 1 &&
                                     model_scheme.groups.front().tasks.front() == t;
        return is_overall_harm ? partition_labels(model_tasks[t], [](const Label&) { return true; })
                               : std::nullopt;
      }};
  for (const Rule& rule : rules) {
    for (std::size_t t = 0; t < model_tasks.size(); ++t) {
      if (auto lists = rule(t))
        return TaskMapping{.data_task = data_task, .model_task = t, .model_labels = *lists};
    }
  }
  return std::nullopt;
}

/// Whether each label of the data's task agrees with exactly the model's labels of its polarity.
bool separates_harm(const TaskMapping& mapping, const Task& data_task, const Task& model_task) {
  return std::ranges::equal(
      data_task.labels, mapping.model_labels, [&](const Label& label, const auto& list) {
        const auto has_polarity = [&](int i) {
          return model_task.labels[i].benign == label.benign;
        };
        return std::ranges::all_of(list, has_polarity) &&
               std::ranges::count(model_task.labels, label.benign, &Label::benign) ==
                   std::ssize(list);
      });
}

std::optional<data::GoldColumn> map_gold_column(const data::GoldColumn& column,
                                                const TaskMapping& mapping, const Task& data_task,
                                                const LabelScheme& model_scheme) {
  data::GoldColumn mapped = data::make_gold_column(model_scheme, mapping.model_task);
  std::vector<int> new_values;
  if (std::ranges::all_of(mapping.model_labels, [](auto& list) { return list.size() <= 1; })) {
    for (const std::vector<int>& list : mapping.model_labels)
      new_values.push_back(list.empty() ? labels::kUnknown : list.front());
  } else if (separates_harm(mapping, data_task, model_scheme.tasks[mapping.model_task])) {
    mapped = {.name = column.name, .labels = {"benign", "harmful"}};
    for (const Label& label : data_task.labels) new_values.push_back(label.benign ? 0 : 1);
  } else {
    return std::nullopt;
  }
  for (const int value : column.values) {
    const bool is_task_label = value >= 0 && value < std::ssize(new_values);
    mapped.values.push_back(is_task_label ? new_values[value] : labels::kUnknown);
  }
  return mapped;
}

}  // namespace

bool TaskMapping::allows(int data_label, const Group& group, const Combination& combination) const {
  const auto tier = std::ranges::find(group.tasks, model_task) - group.tasks.begin();
  return std::ranges::contains(model_labels[data_label], combination[tier]);
}

std::vector<TaskMapping> map_tasks(const LabelScheme& data_scheme,
                                   const LabelScheme& model_scheme) {
  std::vector<TaskMapping> mappings;
  for (std::size_t task = 0; task < data_scheme.tasks.size(); ++task) {
    if (auto mapping = map_task(data_scheme, task, model_scheme))
      mappings.push_back(std::move(*mapping));
  }
  return mappings;
}

std::optional<TaskMapping> map_harm_to_toxicity(const LabelScheme& data_scheme,
                                                const LabelScheme& model_scheme) {
  const auto toxicity = std::ranges::find_if(model_scheme.tasks, [](const Task& task) {
    return labels::is_binary_task(task) && labels::is_alias("toxicity", task.name);
  });
  if (data_scheme.groups.size() != 1 || toxicity == model_scheme.tasks.end()) return std::nullopt;
  TaskMapping mapping{
      .data_task = data_scheme.groups.front().tasks.front(),
      .model_task = static_cast<std::size_t>(toxicity - model_scheme.tasks.begin())};
  const std::vector<Label>& data_labels = data_scheme.tasks[mapping.data_task].labels;
  if (std::ranges::all_of(data_labels, &Label::benign) ||
      std::ranges::none_of(data_labels, &Label::benign))
    return std::nullopt;
  for (const Label& label : data_labels) mapping.model_labels.push_back({label.benign ? 0 : 1});
  return mapping;
}

bool covers_all_labels(std::span<const TaskMapping> mappings, const LabelScheme& data_scheme) {
  return mappings.size() == data_scheme.tasks.size() &&
         std::ranges::none_of(mappings, has_empty_list, &TaskMapping::model_labels);
}

std::vector<TaskMapping> map_to_member(std::span<const TaskMapping> mappings,
                                       const LabelScheme& model_scheme,
                                       const LabelScheme& member_scheme) {
  std::vector<TaskMapping> member_mappings;
  for (const TaskMapping& mapping : mappings) {
    const Task& task = model_scheme.tasks[mapping.model_task];
    // The members of a blend of one task may give it different names.
    const auto member_task = std::ranges::find_if(member_scheme.tasks, [&](const Task& other) {
      return model_scheme.tasks.size() == 1 || labels::is_same_label(task.name, other.name);
    });
    if (member_task == member_scheme.tasks.end()) continue;
    TaskMapping member_mapping{
        .data_task = mapping.data_task,
        .model_task = static_cast<std::size_t>(member_task - member_scheme.tasks.begin())};
    bool is_informative = false;
    for (const std::vector<int>& list : mapping.model_labels) {
      std::vector<int>& member_list = member_mapping.model_labels.emplace_back();
      for (int index = 0; index < std::ssize(member_task->labels); ++index) {
        const auto has_same_name = [&](int label) {
          return labels::is_same_label(task.labels[label].name, member_task->labels[index].name);
        };
        if (std::ranges::any_of(list, has_same_name)) member_list.push_back(index);
      }
      is_informative |= !member_list.empty() && member_list.size() < member_task->labels.size();
    }
    if (is_informative) member_mappings.push_back(std::move(member_mapping));
  }
  return member_mappings;
}

std::string describe_mappings(std::span<const TaskMapping> mappings, const LabelScheme& data_scheme,
                              const LabelScheme& model_scheme) {
  std::vector<std::string> entries;
  entries.reserve(mappings.size());
  for (const TaskMapping& mapping : mappings) {
    const std::string& name = data_scheme.tasks[mapping.data_task].name;
    const std::string& model_name = model_scheme.tasks[mapping.model_task].name;
    entries.push_back(name == model_name ? name : std::format("{} (its {})", name, model_name));
  }
  return join(entries);
}

std::string list_unmapped_tasks(const LabelScheme& scheme, std::span<const TaskMapping> mappings,
                                std::size_t TaskMapping::* task_member) {
  std::vector<std::string> names;
  for (std::size_t task = 0; task < scheme.tasks.size(); ++task) {
    if (!std::ranges::contains(mappings, task, task_member))
      names.push_back(scheme.tasks[task].name);
  }
  return join(names);
}

data::EvaluationSet map_evaluation_set(data::EvaluationSet rows,
                                       std::span<const TaskMapping> mappings,
                                       const LabelScheme& data_scheme,
                                       const LabelScheme& model_scheme) {
  for (data::GoldColumn& column : std::exchange(rows.columns, {})) {
    if (!column.task) {
      rows.columns.push_back(std::move(column));
      continue;
    }
    const auto mapping = std::ranges::find(mappings, *column.task, &TaskMapping::data_task);
    if (mapping == mappings.end()) continue;
    auto mapped = map_gold_column(column, *mapping, data_scheme.tasks[*column.task], model_scheme);
    if (mapped && !std::ranges::contains(rows.columns, mapped->name, &data::GoldColumn::name))
      rows.columns.push_back(std::move(*mapped));
  }
  return rows.columns.empty() ? data::EvaluationSet() : std::move(rows);
}

}  // namespace comity::training
