#include "data/evaluation_set.h"

#include <algorithm>
#include <format>
#include <iterator>
#include <ranges>
#include <span>
#include <utility>

#include "base/strings.h"
#include "comity/error.h"
#include "data/back_translation.h"
#include "data/columns/names.h"
#include "data/labelled/label_lists.h"
#include "data/labelled/labelled_files.h"
#include "data/labelled/slice_columns.h"
#include "data/labelled/splits.h"
#include "data/labelled/task_match.h"
#include "data/labelled/tiers.h"
#include "labels/spelling.h"

namespace comity::data {
namespace {

/// Appends the values of `column`; `label_mapping` maps its label indices to those of `gold`.
void append_gold_values(GoldColumn& gold, std::size_t row_offset, const LabelColumn& column,
                        const std::vector<int>& label_mapping) {
  gold.values.resize(row_offset, labels::kUnknown);
  for (const int value : column.values) {
    gold.values.push_back(value < 0 ? labels::kUnknown : label_mapping[value]);
  }
}

void add_task_column(EvaluationSet& set, const LabelColumn& column, const LabelScheme& scheme,
                     std::size_t task) {
  auto gold = std::ranges::find(set.columns, std::optional(task), &GoldColumn::task);
  if (gold == set.columns.end()) gold = set.columns.insert(gold, make_gold_column(scheme, task));
  const std::vector<Label>& task_labels = scheme.tasks[task].labels;
  std::vector<int> label_mapping;
  for (const ColumnLabel& label : column.labels) {
    const auto match = find_task_label(scheme, task, label.name);
    if (!match && !labels::is_none(label.name)) {
      throw InputError(
          std::format("{0}: '{1}' is not a label of the task '{2}', which has {3}. Correct it, or "
                      "pass --map {1}=LABEL or --drop-label {1}.",
                      label.location, label.name, gold->name,
                      join(task_labels | std::views::transform(&Label::name))));
    }
    if (!match && gold->labels.size() == task_labels.size()) gold->labels.emplace_back("NONE");
    label_mapping.push_back(match.value_or(static_cast<int>(task_labels.size())));
  }
  append_gold_values(*gold, set.texts.size(), column, label_mapping);
}

/// The name of the only benign or harmful label, or "benign" or "harmful" if there are several.
std::string get_binary_class_name(const LabelColumn& column, bool benign) {
  auto class_labels =
      column.labels | std::views::filter([&](auto& l) { return l.benign == benign; });
  return std::ranges::distance(class_labels) == 1 ? class_labels.front().name
                                                  : (benign ? "benign" : "harmful");
}

void add_flagged_column(EvaluationSet& set, const LabelColumn& column) {
  const std::vector<std::string> class_names{get_binary_class_name(column, true),
                                             get_binary_class_name(column, false)};
  auto gold = std::ranges::find_if(set.columns, [&](const GoldColumn& other) {
    const bool is_match = is_same_name(other.name, column.name) ||
                          (other.labels == class_names && !column.is_binary());
    return !other.task && other.values.size() <= set.texts.size() && is_match;
  });
  if (gold == set.columns.end()) {
    gold = set.columns.insert(gold, {.name = column.name, .labels = class_names});
  }
  std::vector<int> label_mapping;
  label_mapping.reserve(column.labels.size());
  for (const ColumnLabel& label : column.labels) label_mapping.push_back(label.benign ? 0 : 1);
  append_gold_values(*gold, set.texts.size(), column, label_mapping);
}

/// Selects the skipped columns that match a task: the model defines their labels' polarity.
void select_task_columns(LabelledFile& file, const LabelScheme& scheme) {
  const auto tasks = match_tasks(file.skipped_columns, scheme);
  std::vector<LabelColumn> remainder;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    (tasks[index] ? file.labels : remainder).push_back(std::move(file.skipped_columns[index]));
  }
  file.skipped_columns = std::move(remainder);
}

/// If 0 is harmful for the model, a column of the same name may follow either convention. Only a
/// different label count distinguishes them.
void check_label_polarity(const LabelColumn& column, const LabelScheme& scheme,
                          const DataOptions& options, const std::string& file,
                          const Reporter& reporter) {
  if (has_specified_label(column, options.benign)) return;
  for (std::size_t task = 0; task < scheme.tasks.size(); ++task) {
    if (!has_opposite_polarity(column, scheme, task)) continue;
    const std::string message = std::format(
        "{}: column '{}' ({}) has the opposite default polarity to the model's task of that name.",
        file, column.name, column.summarize());
    if (column.labels.size() == scheme.tasks[task].labels.size()) {
      throw InputError(message + " Specify this file's benign label with --benign.");
    }
    reporter.warn(message + " The default is used, with 0 as benign.");
  }
}

/// Each file may have a subset of `options.label_columns`.
void check_options(std::span<const LabelledFile> files, DataOptions options,
                   const Reporter& reporter) {
  const auto has_specified = [](const LabelledFile& file) {
    return std::ranges::any_of(file.labels, &LabelColumn::is_specified);
  };
  if (std::ranges::any_of(files, has_specified)) options.label_columns.clear();
  require_specified_columns(files, options);
  report_unused_options(files, options, reporter);
}

void add_file(EvaluationSet& set, LabelledFile& file, const LabelScheme& scheme,
              const DataOptions& options, const Reporter& reporter) {
  const auto tasks = match_tasks(file.labels, scheme);
  const auto is_below = [&](std::size_t top, std::size_t lower) {
    return std::ranges::any_of(scheme.groups, [&](const Group& group) {
      return group.tasks.front() == tasks[top] &&
             std::count(group.tasks.begin(), group.tasks.end(), tasks[lower]) > 0;
    });
  };
  const std::vector<Tiers> groups = arrange_tiers(file.labels, is_below);
  const bool has_task = std::ranges::any_of(tasks, [](auto task) { return task.has_value(); });
  std::vector<std::string> descriptions;
  std::optional<std::string> ambiguity;
  bool has_scored_column = has_task;
  for (const Tiers& tiers : groups) {
    for (const std::size_t index : tiers) {
      const LabelColumn& column = file.labels[index];
      // `flagged` is not comparable with a lower tier, or with one binary column beside others that
      // match tasks.
      const bool is_requested = column.is_specified && !options.label_columns.empty();
      const bool is_general =
          is_requested || (index == tiers.front() && !(has_task && column.is_binary()));
      const auto column_ambiguity =
          has_known_meaning(column) ? std::nullopt : find_ambiguity(column, file.source.file);
      if (const auto task = tasks[index]) {
        add_task_column(set, column, scheme, *task);
        descriptions.push_back(
            std::format("{} against the task {}", column.name, scheme.tasks[*task].name));
      } else if (is_general && !column_ambiguity && !column.labels.empty()) {
        check_label_polarity(column, scheme, options, file.source.file, reporter);
        add_flagged_column(set, column);
        descriptions.push_back(column.name + " against flagged");
        has_scored_column = true;
      } else {
        descriptions.push_back(column.name + " against nothing, since the model has no such task");
        if (!ambiguity) ambiguity = column_ambiguity;
      }
    }
  }
  if (!has_scored_column)
    throw InputError(ambiguity.value_or(file.source.file + " has no labels to score."));
  reporter.note(std::format("Scoring {}.", join(descriptions, "; ")));
  std::ranges::move(file.texts, std::back_inserter(set.texts));
  for (std::size_t row = 0; row < file.get_row_count(); ++row) set.ids.push_back(file.get_id(row));
}

void remove_back_translations(LabelledFile& file, const Reporter& reporter) {
  std::vector<bool> keep_mask(file.get_row_count(), true);
  for (std::size_t row = 0; row < file.ids.size(); ++row)
    keep_mask[row] = !parse_back_translation_id(file.ids[row]);
  filter_rows(file, keep_mask);
  if (file.get_row_count() == keep_mask.size()) return;
  if (file.get_row_count() == 0) {
    throw InputError(std::format(
        "{} holds only back-translations. Give --dev a file of original posts.", file.source.file));
  }
  reporter.note(
      std::format("{}: excluded {} from validation.", file.source.file,
                  format_count(keep_mask.size() - file.get_row_count(), "back-translation")));
}

/// A multi-label model may be evaluated on a file with one class per post.
void expand_classes_for_scheme(LabelledFile& file, const LabelScheme& scheme) {
  std::vector<std::string> binary_task_names;
  for (const Task& task : scheme.tasks) {
    if (labels::is_binary_task(task)) binary_task_names.push_back(task.name);
  }
  if (binary_task_names.size() > 1) expand_classes(file.labels, binary_task_names);
}

/// Whether the split column is also a slice column.
bool is_sliced_by_split(const LabelledFile& file) {
  return file.split && std::ranges::contains(file.slices, file.split->name, &LabelColumn::name);
}

bool has_no_labels(const LabelledFile& file, const LabelScheme& scheme) {
  return file.labels.empty() && file.label_ambiguity.empty() &&
         std::ranges::none_of(match_tasks(file.skipped_columns, scheme),
                              [](auto task) { return task.has_value(); });
}

EvaluationSet collect_unlabelled_posts(std::span<LabelledFile> files, const Reporter& reporter) {
  EvaluationSet set;
  for (LabelledFile& file : files) {
    if (file.get_row_count() == 0 || !file.text_column)
      throw InputError(find_ambiguity(file).value_or(file.source.file));
    reporter.note(std::format("{}: {} ({}), read without labels. Text: {}.", file.source.file,
                              format_count(file.get_row_count(), "row"), file.layout,
                              *file.text_column));
    set.files.emplace_back(file.source.file, file.texts.size());
    std::ranges::move(file.texts, std::back_inserter(set.texts));
    for (std::size_t row = 0; row < file.get_row_count(); ++row)
      set.ids.push_back(file.get_id(row));
  }
  return set;
}

}  // namespace

GoldColumn make_gold_column(const LabelScheme& scheme, std::size_t task) {
  GoldColumn column{.name = scheme.tasks[task].name, .task = task};
  for (const Label& label : scheme.tasks[task].labels) column.labels.push_back(label.name);
  return column;
}

EvaluationSet read_evaluation_set(const DataSources& files, const LabelScheme& scheme,
                                  const DataOptions& options, const Reporter& reporter,
                                  std::span<const std::string> slice_columns, LabelUse label_use) {
  if (files.empty()) throw InputError("Evaluation requires at least one file of labelled posts.");
  std::vector<LabelledFile> labelled_files =
      read_labelled_files(files, options, reporter, CellRetention::kContexts, slice_columns);
  check_options(labelled_files, options, reporter);
  const auto is_unlabelled = [&](const LabelledFile& file) { return has_no_labels(file, scheme); };
  if (label_use == LabelUse::kIgnored ||
      (label_use == LabelUse::kOptional && std::ranges::all_of(labelled_files, is_unlabelled))) {
    EvaluationSet posts = collect_unlabelled_posts(labelled_files, reporter);
    posts.slices = join_slices(labelled_files, slice_columns, reporter);
    return posts;
  }
  std::vector<bool> is_test_split;
  is_test_split.reserve(labelled_files.size());
  for (LabelledFile& file : labelled_files)
    is_test_split.push_back(!is_sliced_by_split(file) &&
                            restrict_to_split(file, Split::kTest, reporter));
  EvaluationSet set = build_evaluation_set(labelled_files, scheme, options, reporter,
                                           EvaluationPurpose::kEvaluation);
  set.is_test_split = std::move(is_test_split);
  set.slices = join_slices(labelled_files, slice_columns, reporter);
  return set;
}

EvaluationSet read_tuning_set(const DataSources& files, const LabelScheme& scheme,
                              const DataOptions& options, const Reporter& reporter) {
  std::vector<LabelledFile> labelled_files = read_labelled_files(files, options, reporter);
  check_options(labelled_files, options, reporter);
  for (LabelledFile& file : labelled_files) restrict_to_tuning_rows(file, reporter);
  return build_evaluation_set(labelled_files, scheme, options, reporter,
                              EvaluationPurpose::kEvaluation);
}

EvaluationSet build_evaluation_set(std::span<LabelledFile> files, const LabelScheme& scheme,
                                   const DataOptions& options, const Reporter& reporter,
                                   EvaluationPurpose purpose) {
  EvaluationSet set;
  for (LabelledFile& file : files) {
    if (file.labels.empty()) select_task_columns(file, scheme);
    validate_and_report(file, options, reporter);
    expand_classes_for_scheme(file, scheme);
    for (const std::string& requested : options.label_columns) {
      if (std::ranges::contains(file.specified_columns, requested)) continue;
      reporter.warn(std::format("{} has no column '{}'.", file.source.file, requested));
    }
    if (purpose == EvaluationPurpose::kValidation) remove_back_translations(file, reporter);
    set.files.emplace_back(file.source.file, file.texts.size());
    if (!file.contexts.empty()) {
      set.contexts.resize(set.texts.size());
      set.contexts.append_range(file.contexts);
    }
    add_file(set, file, scheme, options, reporter);
  }
  for (GoldColumn& column : set.columns) {
    // Columns of one name may match a task in one file and not in another.
    if (!column.task && std::ranges::count(set.columns, column.name, &GoldColumn::name) > 1) {
      column.name += " against flagged";
    }
    column.values.resize(set.texts.size(), labels::kUnknown);
    if (const auto unknown_count = std::ranges::count(column.values, labels::kUnknown);
        unknown_count > 0) {
      reporter.note(std::format("{}: no label in {}, which its metrics skip.", column.name,
                                format_count(unknown_count, "row")));
    }
  }
  return set;
}

}  // namespace comity::data
