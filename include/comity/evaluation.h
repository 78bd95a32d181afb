#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "comity/classifier.h"
#include "comity/data.h"
#include "comity/policy.h"
#include "comity/report.h"
#include "comity/reporter.h"

namespace comity {

/// A 95% confidence interval.
struct ConfidenceInterval {
  double low = 0;
  double high = 0;
};

/// `count` of `total` posts.
struct Proportion {
  std::int64_t count = 0;
  std::int64_t total = 0;
};

/// A ratio whose denominator is 0 is 0, as in scikit-learn.
struct LabelMetrics {
  std::string name;
  double precision = 0;
  double recall = 0;
  double f1 = 0;
  std::int64_t support = 0;          ///< Rows with this true label.
  std::int64_t predicted_count = 0;  ///< Rows with this predicted label.
  std::optional<ConfidenceInterval> f1_interval;
  std::optional<double> auc;  ///< One-vs-rest ROC AUC; requires positive and negative rows.
};

struct TaskIntervals {
  ConfidenceInterval macro_f1;
  ConfidenceInterval weighted_f1;
  ConfidenceInterval accuracy;
};

/// Per-epoch validation leaves the optional fields unset, here and in `LabelMetrics`.
struct TaskMetrics {
  std::string name;
  std::int64_t row_count = 0;  ///< Rows whose true label is known.
  double macro_f1 = 0;
  double weighted_f1 = 0;
  double accuracy = 0;
  double majority_macro_f1 = 0;      ///< Of the majority-class baseline.
  std::vector<LabelMetrics> labels;  ///< Those that occur as a true or a predicted label.
  std::vector<std::vector<std::int64_t>> confusion_matrix;  ///< [true label][predicted label]
  std::optional<TaskIntervals> intervals;
  std::optional<double> auc;                ///< The mean over `labels`.
  std::optional<double> calibration_error;  ///< Top-label expected calibration error.
};

/// Metrics of `flagged` and `score`, on the rows that are labelled harmful or benign.
struct FlagMetrics {
  Proportion recall;               ///< Flagged posts among the harmful ones.
  Proportion false_positive_rate;  ///< Flagged posts among the benign ones.
  /// These three require both harmful and benign posts.
  std::optional<double> auc;
  std::optional<ConfidenceInterval> auc_interval;
  std::optional<double> average_precision;
  double calibration_error = 0;  ///< Expected calibration error of `score`, with ten bins.
};

struct DatasetMetrics {
  std::int64_t row_count = 0;
  std::vector<TaskMetrics> tasks;
  /// The lower-tier tasks on only the rows whose true label is harmful. The prediction is the most
  /// probable harmful label.
  std::vector<TaskMetrics> tasks_on_harmful_rows;
};

/// One task's metrics on a subset of the rows.
struct SliceTaskMetrics {
  std::string name;
  std::int64_t row_count = 0;  ///< Rows whose true label is known.
  double accuracy = 0;
  std::optional<double> macro_f1;  ///< Requires rows of two labels.
  std::optional<double> auc;       ///< Requires a task of two labels, and rows of both.
};

/// The metrics of the rows that have the value `name` in `column`.
struct SliceEvaluation {
  std::string column;
  std::string name;
  std::int64_t row_count = 0;
  std::vector<SliceTaskMetrics> tasks;  ///< One per task, even if it has no rows here.
};

/// The posts to which a policy gave one action.
struct ActionMetrics {
  Action action = Action::kAllow;
  Proportion volume;  ///< Among all posts.
  /// The harmful posts among the action's labelled posts; for `kAllow`, the benign ones.
  Proportion precision;
  Proportion recall;  ///< The action's posts among the harmful ones.
  std::map<std::string, std::int64_t> reason_counts;  ///< By `Decision::reasons`.
};

struct Evaluation : DatasetMetrics {
  /// Each file's name and metrics, if there are several files.
  std::vector<std::pair<std::string, DatasetMetrics>> files;
  std::optional<FlagMetrics> flagged;
  /// Set by `train` on a mixture: one per `source`, then one per `language`.
  std::vector<SliceEvaluation> slices;
  std::vector<ActionMetrics> actions;  ///< With a policy: allow, review and remove.
};

/// One task's metric in each of several runs.
struct MetricSummary {
  std::string task;
  std::string metric;  ///< Its key in the JSON report, such as `macro_f1`.
  std::vector<double> values;
  double mean = 0;
  double standard_deviation = 0;  ///< The sample standard deviation; 0 for one value.
};

enum class Bound { kMin, kMax };

/// An inclusive bound on a metric of the JSON report.
struct MetricLimit {
  /// A dotted path, in which `*` matches any name. It is resolved against the report's root,
  /// `tasks`, each task, `flagged` and each baseline, and the first of these with a match is used.
  std::string key;
  Bound bound = Bound::kMin;
  double value = 0;
};

/// Parses `KEY=NUMBER`, or throws `InputError`.
MetricLimit parse_metric_limit(const std::string& text, Bound bound);

/// One metric compared with its limit.
struct GateCheck {
  MetricLimit limit;            ///< Its `key` is the metric's full path, if one matched.
  std::optional<double> value;  ///< Unset if the key matched no number, which fails the check.
  bool passed = false;
};

/// Throws `InputError` if a limit matched no number, and `Error` if a metric is out of bounds.
void throw_if_gate_failed(std::span<const GateCheck> checks);

struct EvaluateOptions {
  DataSources files;  ///< Labelled posts, evaluated as one data set.
  DataOptions data;
  std::vector<std::string> slice_columns;  ///< Adds metrics for each value of these columns.
  /// Models to compare with, post by post. The report identifies them by `get_name()`.
  std::vector<Classifier> baselines;
  /// If positive, tests robustness to obfuscation on up to this many flagged posts and as many
  /// benign ones.
  std::size_t robustness_sample_size = 0;
  bool check_identities = false;    ///< Tests for false positives on benign identity mentions.
  std::vector<MetricLimit> limits;  ///< The quality gate.
  std::string html_file;            ///< If set, receives an HTML report, which quotes some posts.
  /// Replaces `files`, and adds metrics by `source` and by `language`.
  MixtureOptions mixture;
  /// The rows of `mixture` to evaluate. If unset, its test rows, or its dev rows if it has none.
  std::optional<Split> mixture_split;
  /// Reports only the agreement with `baselines`, as for `files` that have no labels. The result's
  /// `metrics` then has only `row_count`.
  bool ignore_labels = false;
  PolicyOptions policy;  ///< Adds the volume and precision of each action.
};

struct EvaluateResult {
  Evaluation metrics;
  /// One check per metric that a limit matches, and one per limit that matches none.
  std::vector<GateCheck> gate;
  /// Also has the slices, the comparisons, and the robustness and identity tests. It has no posts.
  FormattedReport report;
};

/// Evaluates a classifier on labelled posts. A failed gate does not throw; pass `gate` to
/// `throw_if_gate_failed`. Warns of files that a model was trained or tuned on.
EvaluateResult evaluate(const Classifier& classifier, const EvaluateOptions& options,
                        const Reporter& reporter = {});

}  // namespace comity
