#include "data/training_set.h"

#include <algorithm>
#include <format>
#include <iterator>
#include <ranges>
#include <span>
#include <utility>

#include "base/strings.h"
#include "comity/error.h"
#include "data/audit/duplicates.h"
#include "data/audit/findings.h"
#include "data/back_translation.h"
#include "data/labelled/benign_option.h"
#include "data/labelled/labelled_files.h"
#include "data/labelled/merge.h"
#include "data/labelled/scheme_inference.h"
#include "data/labelled/splits.h"

namespace comity::data {
namespace {

void remove_blank_posts(LabelledFile& file, const Reporter& reporter) {
  std::vector<bool> keep_mask;
  for (const Fingerprint& fingerprint : compute_fingerprints(file.texts))
    keep_mask.push_back(!fingerprint.is_blank);
  const std::size_t first = std::ranges::find(keep_mask, false) - keep_mask.begin();
  if (first == keep_mask.size()) return;
  reporter.warn(std::format("Skipped {}; the first is at {}.",
                            format_count(std::ranges::count(keep_mask, false), "blank post"),
                            file.get_location(first)));
  filter_rows(file, keep_mask);
}

/// The error message if the top tier `column` lacks a harmful or a benign class.
std::optional<std::string> find_untrainable_reason(const LabelColumn& column,
                                                   const std::string& source) {
  if (column.labels.size() < 2) {
    return std::format(
        "{}: column '{}' has {}. Training requires both harmful and benign posts{}.", source,
        column.name, column.labels.empty() ? "no labels" : "only the label " + column.summarize(),
        std::ranges::contains(column.values, labels::kUnknown)
            ? std::format("; assign a label to blank cells with --map '{}:=LABEL'", column.name)
            : "");
  }
  if (column.has_harmful_label()) return std::nullopt;
  return std::format(
      "{}: every label of column '{}' ({}) counts as benign. Specify only the benign ones with "
      "--benign.",
      source, column.name, column.summarize());
}

/// Like `arrange_tiers`, and removes detected columns with only one class.
std::vector<Tiers> arrange_trainable_tiers(std::vector<LabelColumn>& columns,
                                           const DataOptions& options, const std::string& source,
                                           const ColumnCompleter& complete_columns,
                                           const Reporter& reporter) {
  std::vector<Tiers> groups = arrange_tiers(columns);
  if (complete_columns) complete_columns(columns, groups);
  const auto is_trainable = [&](const Tiers& tiers) {
    return !find_untrainable_reason(columns[tiers.front()], source);
  };
  const bool can_skip = options.label_columns.empty() && std::ranges::any_of(groups, is_trainable);
  std::vector<LabelColumn> kept_columns;
  std::vector<Tiers> kept_groups;
  for (const Tiers& tiers : groups) {
    const LabelColumn& top = columns[tiers.front()];
    if (const auto reason = find_untrainable_reason(top, source)) {
      if (!can_skip) throw InputError(*reason);
      reporter.warn(*reason + " The column is skipped.");
      continue;
    }
    if (const auto ambiguity = find_ambiguity(top, source)) throw InputError(*ambiguity);
    Tiers& new_tiers = kept_groups.emplace_back();
    for (const std::size_t index : tiers) {
      new_tiers.push_back(kept_columns.size());
      kept_columns.push_back(std::move(columns[index]));
    }
  }
  columns = std::move(kept_columns);
  return kept_groups;
}

/// A lower tier needs "none" for benign rows, even if only files without that column have any.
void ensure_none_labels(std::vector<LabelColumn>& columns, const std::vector<Tiers>& groups) {
  for (const Tiers& tiers : groups) {
    for (const std::size_t index : tiers | std::views::drop(1)) {
      if (!columns[index].has_benign_label()) {
        columns[index].labels.push_back({.name = "NONE", .benign = true});
      }
    }
  }
}

SoftTargets collect_soft_targets(std::span<const LabelledFile> files,
                                 const std::vector<LabelColumn>& columns,
                                 const LabelScheme& scheme) {
  std::vector<SoftTargets::Entry> entries;
  for (std::size_t task = 0; task < columns.size(); ++task) {
    const LabelColumn& column = columns[task];
    if (column.confidences.empty()) continue;
    std::size_t row = 0;
    for (const LabelledFile& file : files) {
      for (const std::string& text : file.texts) {
        if (const int label = column.values[row]; label >= 0) {
          entries.push_back({.key = SoftTargets::compute_key(text, scheme.tasks[task], label),
                             .confidence = column.confidences[row]});
        }
        ++row;
      }
    }
  }
  return SoftTargets(std::move(entries));
}

/// Moves the `selected` rows to `set.dev`, unless no others would be left to train on.
void move_dev_rows(TrainingSet& set, std::vector<bool> selected, const Reporter& reporter) {
  if (!std::ranges::contains(selected, true)) return;
  if (!std::ranges::contains(selected, false)) {
    reporter.note("The split column marks no row as train, so its dev rows are used for training.");
    return;
  }
  // Back-translations never validate. `extract_validation_set` removes them from training as leaks.
  for (std::size_t row = 0; row < selected.size(); ++row)
    selected[row] = selected[row] && !parse_back_translation_id(set.ids[row]);
  EvaluationSet dev = extract_validation_set(set, selected);
  reporter.note(std::format("Validating on the {} that the split column marks as dev.",
                            format_count(dev.texts.size(), "row")));
  report_overlap("The dev split", dev.texts, DuplicateIndex(compute_fingerprints(set.texts)),
                 reporter);
  set.dev = std::move(dev);
}

}  // namespace

TrainingSet read_training_set(const DataSources& files, const DataSources& dev_files,
                              const DataOptions& options, const Reporter& reporter,
                              DevRows dev_rows, bool allows_unknown_benign,
                              const ColumnCompleter& complete_columns) {
  if (files.empty()) throw InputError("Training requires at least one file of labelled posts.");
  DataSources sources = files;
  // They are read together, since each `--gold` file belongs to the one whose ids it has.
  sources.append_range(dev_files);
  std::vector<LabelledFile> labelled_files = read_labelled_files(sources, options, reporter);
  const std::span training = std::span(labelled_files).first(files.size());
  require_specified_columns(labelled_files, options);
  for (LabelledFile& file : training) {
    validate_and_report(file, options, reporter);
    remove_blank_posts(file, reporter);
    remove_split(file, Split::kTest, reporter);
    if (!dev_files.empty()) remove_split(file, Split::kDev, reporter);
  }
  if (std::ranges::all_of(training,
                          [](auto& file) { return file.split && file.get_row_count() == 0; })) {
    throw InputError(
        std::format("{}: the split column leaves no row to train on. Name a file with train rows, "
                    "or pass --split-column none to train on every row.",
                    files.front()));
  }
  report_unused_options(labelled_files, options, reporter);

  const std::string source =
      join(training | std::views::transform([](auto& file) { return file.source.file; }));
  std::vector<LabelColumn> columns = merge_columns(training, options);
  check_benign_option(training, columns, options, source, allows_unknown_benign);
  const std::vector<Tiers> groups =
      arrange_trainable_tiers(columns, options, source, complete_columns, reporter);
  report_hierarchy_violations(repair_hierarchy(columns, groups), training, reporter);
  ensure_none_labels(columns, groups);
  report_labels(columns, groups, reporter);

  TrainingSet set{.scheme = infer_scheme(columns, groups)};
  set.soft_targets = collect_soft_targets(training, columns, set.scheme);
  std::vector<bool> is_dev;
  std::vector<Fingerprint> fingerprints;
  std::vector<std::size_t> unlabelled_rows;
  std::size_t row = 0;
  for (LabelledFile& file : training) {
    fingerprints.append_range(compute_fingerprints(file.texts));
    const std::vector<Split> splits = get_splits(file);
    for (std::size_t index = 0; index < file.get_row_count(); ++index) {
      // A back-translation is meant to resemble its original, so the duplicate audit skips it.
      if (parse_back_translation_id(file.get_id(index))) fingerprints[row] = {};
      labels::LabelIds label_ids;
      for (const LabelColumn& column : columns) {
        label_ids.push_back(std::max(column.values[row], labels::kUnknown));
      }
      if (std::ranges::max(label_ids) == labels::kUnknown) {
        unlabelled_rows.push_back(row);
      } else {
        set.texts.push_back(std::move(file.texts[index]));
        set.ids.push_back(file.get_id(index));
        set.file_indices.push_back(&file - training.data());
        set.label_ids.push_back(std::move(label_ids));
        is_dev.push_back(splits[index] == Split::kDev);
      }
      ++row;
    }
  }
  report_unlabelled_rows(unlabelled_rows, training, reporter);
  const std::span dev = std::span(labelled_files).subspan(files.size());
  for (LabelledFile& file : dev) restrict_to_tuning_rows(file, reporter);
  report_duplicates(DuplicateIndex(fingerprints), columns, training, dev, reporter);
  if (dev_rows == DevRows::kValidate) move_dev_rows(set, std::move(is_dev), reporter);
  if (dev.empty()) return set;
  set.dev =
      build_evaluation_set(dev, set.scheme, options, reporter, EvaluationPurpose::kValidation);
  remove_dev_leaks(set, reporter);
  return set;
}

void remove_dev_leaks(TrainingSet& set, const Reporter& reporter) {
  EvaluationSet dev = std::move(set.dev);
  const std::size_t leak_count = remove_leaks(set, dev);
  set.dev = std::move(dev);
  if (set.texts.empty()) {
    throw InputError(
        "Every training post is a back-translation of a validation post. Give --dev other posts.");
  }
  if (leak_count > 0) {
    reporter.note(std::format("Excluded {} of validation posts from training.",
                              format_count(leak_count, "back-translation")));
  }
}

}  // namespace comity::data
