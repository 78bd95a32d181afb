#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "comity/data.h"
#include "comity/reporter.h"
#include "data/evaluation_set.h"
#include "data/labelled/tiers.h"
#include "data/soft_targets.h"
#include "labels/decision.h"
#include "labels/scheme.h"

namespace comity::data {

/// Training rows. In each group, each row's `label_ids` are consistent with at least one
/// combination.
struct TrainingSet {
  LabelScheme scheme;
  std::vector<std::string> texts;
  std::vector<labels::LabelIds> label_ids;
  /// For each row, its id or its row number in its file. May be empty.
  std::vector<std::string> ids;
  std::vector<int> file_indices;  ///< For each row, its file's index. May be empty.
  EvaluationSet dev;              ///< The validation rows, if any.
  /// For each row, a teacher's probabilities, which replace `label_ids` as targets. May be empty.
  std::vector<labels::Scores> teacher_scores;
  SoftTargets soft_targets;  ///< For `label_ids` thresholded from rater fractions.

  /// The probability of a row's label in a single-task group; 1 in any other group.
  [[nodiscard]] float get_confidence(std::size_t row, const Group& group) const {
    if (group.tasks.size() != 1) return 1;
    const std::size_t task = group.tasks.front();
    return soft_targets.get_confidence(texts[row], scheme.tasks[task], label_ids[row][task]);
  }
};

/// The use of the rows that a split column marks as dev.
enum class DevRows { kValidate, kTrain };

/// May add labels to the columns. Each element of `groups` lists one group's columns, top tier
/// first.
using ColumnCompleter =
    std::function<void(std::vector<LabelColumn>& columns, const std::vector<Tiers>& groups)>;

/// Reads `files` as one set and infers its label scheme. Reports the selected columns, the harmful
/// labels, and the audit's findings, including overlap with `dev_files`. The test split is
/// excluded. The dev split becomes `dev`, or is excluded if there are `dev_files`. A value of
/// `options.benign` that no column has is an error, unless `allows_unknown_benign`.
/// `complete_columns`, if set, runs before the check that each top tier has both classes.
TrainingSet read_training_set(const DataSources& files, const DataSources& dev_files,
                              const DataOptions& options, const Reporter& reporter,
                              DevRows dev_rows = DevRows::kValidate,
                              bool allows_unknown_benign = false,
                              const ColumnCompleter& complete_columns = {});

// In all functions below, validation holds no back-translation, and training keeps none whose
// original, or a duplicate of it, is in validation.

/// Removes the back-translations of `set.dev`. Throws `InputError` if that leaves no posts.
void remove_dev_leaks(TrainingSet& set, const Reporter& reporter);

/// Moves the `selected` rows out of `set`.
EvaluationSet extract_validation_set(TrainingSet& set, const std::vector<bool>& selected);

/// Moves about `fraction` of the rows out of `set`, stratified by label and with duplicate texts
/// kept together. The selection depends on each text's hash and `seed`, not on row order or on
/// back-translations. Every combination keeps a training row, so the result may be empty for a very
/// small set. The copies that a mixture's `weight` makes of a row are returned as one row.
EvaluationSet split_validation_set(TrainingSet& set, double fraction, std::uint64_t seed);

struct Fold {
  TrainingSet training;
  EvaluationSet validation;
  std::vector<std::size_t> validation_rows;  ///< Indices into the whole set.
};

/// The 0-based `fold` of `fold_count`, stratified as in `split_validation_set`. Each row except
/// back-translations validates in exactly one fold, so a rare combination may be missing from that
/// fold's training set. Throws `InputError` if there are fewer distinct posts than folds.
Fold make_fold(const TrainingSet& set, int fold, int fold_count, std::uint64_t seed);

/// Removes the back-translations that would leak `validation`, and returns their count.
std::size_t remove_leaks(TrainingSet& set, const EvaluationSet& validation);

}  // namespace comity::data
