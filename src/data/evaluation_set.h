#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "comity/data.h"
#include "comity/labels.h"
#include "comity/reporter.h"

namespace comity::data {

/// The gold labels of one column, unrepaired even where they violate the hierarchy.
struct GoldColumn {
  std::string name;  ///< The task's name, or the column's when it matches no task.
  /// The model's task that it is scored against. With none, it is scored against `flagged`.
  std::optional<std::size_t> task;
  /// The task's labels in order, then any gold-only label ("none" under a benign parent). Without a
  /// task: the benign label, then the harmful one.
  std::vector<std::string> labels;
  std::vector<int> values;  ///< For each row, an index into `labels`, or `labels::kUnknown`.
};

/// A column for one of the scheme's tasks, with no rows yet.
GoldColumn make_gold_column(const LabelScheme& scheme, std::size_t task);

/// A column that partitions the posts into slices, such as by language.
struct SliceColumn {
  std::string name;
  std::vector<std::string> slices;  ///< In order of appearance. Blank cells form one slice.
  std::vector<int> values;          ///< For each row, an index into `slices`.
};

/// Labelled posts for evaluation or validation.
struct EvaluationSet {
  std::vector<std::string> texts;
  std::vector<GoldColumn> columns;                         ///< Empty only as `LabelUse` allows.
  std::vector<std::pair<std::string, std::size_t>> files;  ///< Names and row counts.
  std::vector<std::string> ids;
  std::vector<SliceColumn> slices;
  std::vector<bool> is_test_split;    ///< Per file: whether only its test split is included.
  std::vector<PostContext> contexts;  ///< For a policy. Rows beyond its size have none.
};

/// `kValidation` excludes back-translations.
enum class EvaluationPurpose { kEvaluation, kValidation };

struct LabelledFile;

/// Concatenates `files` and matches their columns to the tasks of `scheme` by name, then by label
/// set. Throws `InputError`, with the line, for a label that the task does not have.
EvaluationSet build_evaluation_set(std::span<LabelledFile> files, const LabelScheme& scheme,
                                   const DataOptions& options, const Reporter& reporter,
                                   EvaluationPurpose purpose);

/// With `kOptional`, files of which none has labels give a set of all their posts, without columns.
/// With `kIgnored`, any files do.
enum class LabelUse { kRequired, kOptional, kIgnored };

/// Reads `files` for evaluation. Each of `slice_columns`, a name or a 1-based number, must be in at
/// least one file. A file with a test split contributes only that split, unless its split column is
/// a slice column.
EvaluationSet read_evaluation_set(const DataSources& files, const LabelScheme& scheme,
                                  const DataOptions& options, const Reporter& reporter,
                                  std::span<const std::string> slice_columns = {},
                                  LabelUse label_use = LabelUse::kRequired);

/// Reads rows for calibration or model selection: a file's dev split if it has one, and its test
/// split only if it has no other rows.
EvaluationSet read_tuning_set(const DataSources& files, const LabelScheme& scheme,
                              const DataOptions& options, const Reporter& reporter);

}  // namespace comity::data
