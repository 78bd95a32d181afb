#include "data/mixture/data_sets.h"

#include <algorithm>
#include <format>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "comity/error.h"
#include "data/columns/names.h"
#include "data/labelled/splits.h"
#include "data/labelled/task_match.h"
#include "labels/aliases.h"

namespace comity::data {
namespace {

using MixtureRows = std::vector<const MixtureRow*>;

std::string format_row_id(const Mixture& mixture, const MixtureRow& row) {
  return std::format("{}:{}", mixture.spec.sources[row.source].name, row.row_number);
}

labels::LabelIds get_row_labels(const LabelScheme& scheme, const MixtureRow& row) {
  labels::LabelIds label_ids(scheme.tasks.size());
  for (std::size_t task = 0; task < label_ids.size(); ++task)
    label_ids[task] = row.votes.get_label(scheme, task);
  return label_ids;
}

void check_tasks_are_trainable(const TrainingSet& set, const MixtureSpec& spec) {
  for (std::size_t task = 0; task < set.scheme.tasks.size(); ++task) {
    std::set<int> label_ids;
    for (const labels::LabelIds& row : set.label_ids) label_ids.insert(row[task]);
    label_ids.erase(labels::kUnknown);
    if (label_ids.size() > 1 && label_ids.contains(0)) continue;
    throw InputError(
        std::format("{}: the task '{}' has no {} training row. Map a source onto it, or remove it "
                    "from 'tasks'.",
                    spec.file.string(), set.scheme.tasks[task].name,
                    label_ids.contains(0) ? "harmful" : "benign"));
  }
}

template <class GetName>
SliceColumn make_mixture_slices(std::string name, const MixtureRows& rows, GetName get_name) {
  SliceColumn column{.name = std::move(name)};
  std::map<std::string, int> indices;
  for (const MixtureRow* row : rows) {
    const auto [entry, is_new] = indices.emplace(get_name(*row), column.slices.size());
    if (is_new) column.slices.push_back(entry->first);
    column.values.push_back(entry->second);
  }
  return column;
}

/// The index of the task of `scheme` with the name of `task`, or else of the only 0/1 task whose
/// name is an alias, as `train --init` matches them. A name in `spec` is never used as an alias.
std::optional<std::size_t> find_model_task(const MixtureSpec& spec, const Task& task,
                                           const LabelScheme& scheme) {
  std::vector<std::size_t> alias_indices;
  for (std::size_t index = 0; index < scheme.tasks.size(); ++index) {
    const Task& candidate = scheme.tasks[index];
    const auto has_same_name = [&](const Task& other) {
      return is_same_name(candidate.name, other.name);
    };
    if (has_same_name(task)) return index;
    if (labels::is_binary_task(task) && labels::is_binary_task(candidate) &&
        labels::is_alias(task.name, candidate.name) &&
        std::ranges::none_of(spec.scheme.tasks, has_same_name))
      alias_indices.push_back(index);
  }
  return alias_indices.size() == 1 ? std::optional(alias_indices.front()) : std::nullopt;
}

/// The mixture's `task` as a gold column of `model_task`, with labels matched by name.
GoldColumn make_mixture_gold_column(const MixtureSpec& spec, std::size_t task,
                                    const MixtureRows& rows, const LabelScheme& scheme,
                                    std::size_t model_task) {
  const std::vector<Label>& model_labels = scheme.tasks[model_task].labels;
  const bool are_both_binary = labels::is_binary_task(spec.scheme.tasks[task]) &&
                               model_labels.size() == 2 &&
                               model_labels[0].benign != model_labels[1].benign;
  std::vector<int> label_mapping;
  for (const Label& label : spec.scheme.tasks[task].labels) {
    // In a mixture, 1 is harmful, whatever the model calls that label.
    const std::optional<int> match = are_both_binary
                                         ? (model_labels[0].benign == label.benign ? 0 : 1)
                                         : find_task_label(scheme, model_task, label.name);
    if (!match) {
      throw InputError(
          std::format("{}: '{}' is not a label of the model's task '{}', which has {}.",
                      spec.file.string(), label.name, scheme.tasks[model_task].name,
                      join(model_labels | std::views::transform(&Label::name))));
    }
    label_mapping.push_back(*match);
  }
  GoldColumn column = make_gold_column(scheme, model_task);
  for (const MixtureRow* row : rows) {
    const int label = row->votes.get_label(spec.scheme, task);
    column.values.push_back(label == labels::kUnknown ? label : label_mapping[label]);
  }
  return column;
}

/// A row is harmful if any task is, and benign only if every task is.
GoldColumn make_mixture_harm_column(const LabelScheme& scheme, const MixtureRows& rows) {
  GoldColumn column{.name = "any task", .labels = {"benign", "harmful"}};
  for (const MixtureRow* row : rows) {
    const auto [minimum, maximum] = std::ranges::minmax(get_row_labels(scheme, *row));
    column.values.push_back(maximum > 0 ? 1 : minimum);
  }
  return column;
}

}  // namespace

void check_no_file_options(const DataSources& files, const DataOptions& options) {
  if (!files.empty()) {
    throw InputError(std::format(
        "--data cannot be combined with the file {}. Add it to the mixture as a source.",
        files.front()));
  }
  if (options != DataOptions{}) {
    throw InputError(
        "Reading and label options, such as --text-column and drop_labels, do not apply to --data. "
        "Set the keys of each source in the mixture file.");
  }
}

TrainingSet make_mixture_training_set(const Mixture& mixture) {
  const LabelScheme& scheme = mixture.spec.scheme;
  TrainingSet set{.scheme = scheme};
  std::vector<SoftTargets::Entry> soft_targets;
  std::map<std::pair<std::size_t, std::string>, int> file_indices;
  for (const MixtureRow& row : mixture.rows) {
    if (row.split != Split::kTrain) continue;
    const labels::LabelIds label_ids = get_row_labels(scheme, row);
    for (std::size_t task = 0; task < label_ids.size(); ++task) {
      const int label = label_ids[task];
      if (label == labels::kUnknown || scheme.tasks[task].labels.size() != 2) continue;
      const float confidence = row.votes.get_probability(scheme, task, label);
      if (confidence == 1) continue;
      soft_targets.push_back({.key = SoftTargets::compute_key(row.text, scheme.tasks[task], label),
                              .confidence = confidence});
    }
    const int file_index =
        file_indices.try_emplace({row.source, row.language}, file_indices.size()).first->second;
    set.texts.insert(set.texts.end(), row.copy_count, row.text);
    set.ids.resize(set.texts.size(), format_row_id(mixture, row));
    set.label_ids.resize(set.texts.size(), label_ids);
    set.file_indices.resize(set.texts.size(), file_index);
  }
  check_tasks_are_trainable(set, mixture.spec);
  set.soft_targets = SoftTargets(std::move(soft_targets));
  if (mixture.sum_counts(&SourceCounts::dev) > 0)
    set.dev = make_mixture_evaluation_set(mixture, Split::kDev, scheme, {});
  return set;
}

EvaluationSet make_mixture_evaluation_set(const Mixture& mixture, Split split,
                                          const LabelScheme& scheme, const Reporter& reporter) {
  const MixtureSpec& spec = mixture.spec;
  EvaluationSet set;
  MixtureRows rows;
  for (const MixtureRow& row : mixture.rows) {
    if (row.split != split) continue;
    rows.push_back(&row);
    set.texts.push_back(row.text);
    set.ids.push_back(format_row_id(mixture, row));
    set.contexts.push_back({.language = row.language});
  }
  if (rows.empty()) {
    throw InputError(
        std::format("{} has no {} rows. Set 'split', 'split_column' or 'dev_fraction' in it.",
                    spec.file.string(), get_split_name(split)));
  }
  reporter.note(
      std::format("{}: using {}.", spec.file.string(),
                  format_count(rows.size(), std::format("{} row", get_split_name(split)))));
  set.files = {{spec.file.string(), rows.size()}};
  set.slices = {
      make_mixture_slices("source", rows,
                          [&](const MixtureRow& row) { return spec.sources[row.source].name; }),
      make_mixture_slices("language", rows, [](const MixtureRow& row) { return row.language; })};

  std::vector<std::string> unmatched_names;
  for (std::size_t task = 0; task < spec.scheme.tasks.size(); ++task) {
    const auto match = find_model_task(spec, spec.scheme.tasks[task], scheme);
    if (!match || std::ranges::contains(set.columns, match, &GoldColumn::task)) {
      unmatched_names.push_back(spec.scheme.tasks[task].name);
    } else {
      set.columns.push_back(make_mixture_gold_column(spec, task, rows, scheme, *match));
    }
  }
  if (set.columns.empty()) {
    reporter.note("The model has none of the mixture's tasks, so they are scored against flagged.");
    set.columns.push_back(make_mixture_harm_column(spec.scheme, rows));
  } else if (!unmatched_names.empty()) {
    reporter.note(
        std::format("Not scored, since the model has no such task: {}.", join(unmatched_names)));
  }
  return set;
}

}  // namespace comity::data
