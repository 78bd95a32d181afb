#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "comity/data.h"
#include "comity/error.h"
#include "comity/evaluation.h"
#include "comity/reporter.h"

// The functions that save a model. Each writes its output directory atomically.

namespace comity {

struct TrainOptions {
  DataSources files;
  /// Validation data. If empty, a fraction of the rows is held out, unless `validate` is false.
  DataSources dev_files;
  bool validate = true;
  DataOptions data;
  /// Replaces `files`. `data` then applies only to `dev_files`, which replace its dev rows.
  MixtureOptions mixture;

  std::string recipe = "default";     ///< A built-in recipe's name, or a TOML file.
  std::vector<std::string> settings;  ///< `KEY=VALUE`; overrides the recipe and earlier entries.

  /// A Comity model or a hub classifier to continue from, or "none". If empty, the recipe decides.
  std::string init;
  LoadOptions
      load;  ///< For a hub classifier that is `init` or an encoder. Its `hardware` is unused.
  /// If not empty, trains one model per seed, in `output`/seed-N, and writes `output`/seeds.json. A
  /// seed whose model is already there, from the same data and settings, is skipped.
  std::vector<std::int64_t> seeds;

  /// A directory that does not exist, is empty, or contains only a model, which is replaced.
  std::filesystem::path output;
  /// Replaces the model in `output` even if the new one is not better than chance.
  bool force = false;
  /// Reports a missing checkpoint. A checkpoint of the same data and recipe is always resumed.
  bool resume = false;

  /// `Precision::kInt8` turns the recipe's `int8` check on, and `kFp32` turns it off.
  Hardware hardware;

  /// Joins the process group that torchrun's or Slurm's environment variables describe, if any.
  bool distributed = false;
  /// Called on another thread if a rank is lost while this one is blocked. It should end the
  /// process.
  std::function<void(std::string_view message)> on_rank_failure = [](std::string_view) {};
};

struct TrainResult {
  /// With cross-validation and no `dev_files`, the metrics of the out-of-fold predictions.
  std::optional<Evaluation> validation;
  std::vector<Evaluation> folds;
  bool collapsed = false;    ///< The model predicts the same labels for every post.
  bool beats_chance = true;  ///< At least one top-tier task is better than chance in validation.
  std::vector<std::string> unlearned_tasks;  ///< The tasks that are not better than chance.
  /// Where the model was saved. Empty on ranks above 0, which return no metrics either.
  std::filesystem::path model_directory;
  /// The validation metrics over `TrainOptions::seeds`. With seeds, the only other field that is
  /// set is `model_directory`, which contains their models.
  std::vector<MetricSummary> seed_metrics;
};

/// `TrainOptions::output` contains a model, and the new one is not better than chance. The new one
/// was saved beside it, as `OUTPUT.rejected`.
class ModelRejectedError : public Error {
 public:
  ModelRejectedError(const std::string& message, TrainResult result)
      : Error(message), result_(std::make_shared<const TrainResult>(std::move(result))) {}

  [[nodiscard]] const TrainResult& get_result() const { return *result_; }

 private:
  std::shared_ptr<const TrainResult> result_;  ///< Shared, so that copying cannot throw.
};

/// Trains a model and saves it. The same options and thread count give the same weights on the same
/// machine, even if the run is interrupted or cancelled and then resumed. Throws
/// `ModelRejectedError` unless `force` is set. Requires LibTorch.
TrainResult train(TrainOptions options, const Reporter& reporter = {});

/// Saves a model that averages the probabilities of `models`, each a directory or a hub name. Their
/// labels are matched by name. `output` is as in `TrainOptions`.
void ensemble(const std::vector<std::string>& models, const std::filesystem::path& output,
              const LoadOptions& options = {}, const Reporter& reporter = {});

/// How `calibrate` selects the threshold.
enum class CalibrationGoal {
  kBestF1,        ///< Maximizes macro-F1.
  kPrecision,     ///< Maximizes recall at a precision of at least `target`.
  kRecall,        ///< Minimizes flags at a recall of at least `target`.
  kFlagFraction,  ///< Flags the fraction `target` of the posts. Requires no labels.
  kOldScores,     ///< Keeps the threshold and fits mappings to `old_score_columns`. No labels.
};

struct CalibrateOptions {
  std::string model;  ///< A directory or a hub name.
  LoadOptions load;
  DataSource file;  ///< A sample of the target distribution that the model was not trained on.
  DataOptions data;
  CalibrationGoal goal = CalibrationGoal::kBestF1;
  double target = 0;
  /// Columns of another service's scores: `ATTRIBUTE=COLUMN`, or a `COLUMN` that is named after its
  /// Perspective attribute. A single column with another name holds TOXICITY.
  std::vector<std::string> old_score_columns;
  std::vector<std::string> attributes;  ///< For `old_score_columns`, as in `ServerOptions`.
  std::filesystem::path output;         ///< As in `TrainOptions`.
  MixtureOptions mixture;  ///< Its dev rows replace `file`, for the goals that require labels.
  /// The fraction of harmful posts in real traffic, if it differs from that of the labelled rows.
  /// They are reweighted to it, for the fit and for the metrics of the result.
  std::optional<double> prevalence;
};

/// The threshold of one independent task, and its metrics on the calibration data.
struct CalibratedTask {
  std::string name;
  double threshold = 0;
  double precision = 0;
  double recall = 0;
};

/// The calibrated model's metrics on the calibration data.
struct CalibrateResult {
  std::int64_t row_count = 0;
  double threshold = 0;
  double flagged_fraction = 0;
  /// Of `flagged`, as is `recall`. Set only if the threshold was fitted to labels.
  std::optional<double> precision;
  std::optional<double> recall;
  /// False if `row_count` is too small for the target to hold on new posts with confidence.
  bool is_target_guaranteed = true;
  std::vector<CalibratedTask>
      tasks;  ///< The labelled tasks, if there are several independent ones.
};

/// Saves a copy of a model with calibrated probabilities and new thresholds.
CalibrateResult calibrate(CalibrateOptions options, const Reporter& reporter = {});

struct CompressOptions {
  std::string model;  ///< The teacher: a directory or a hub name.
  LoadOptions load;
  /// Distillation data, with or without labels. Without `dev_files`, it must include the teacher's
  /// training files, from which its validation rows are recovered, or have no labels at all.
  DataSources files;
  DataSources dev_files;  ///< Labelled posts that the teacher was not trained on.
  DataOptions data;
  double max_loss = 0.01;   ///< The maximum decrease in macro-F1. That in recall is twice as large.
  bool flags_only = false;  ///< Applies the bound to `flagged` only, not to each task.
  std::vector<std::string> settings;  ///< `KEY=VALUE` recipe overrides for transformer students.
  std::filesystem::path output;       ///< As in `TrainOptions`.
  /// Selects by agreement with the teacher on held-out posts, as for `files` that have no labels.
  bool ignore_labels = false;
};

/// A candidate model, and its metrics on the held-out rows.
struct CompressionCandidate {
  std::string name;
  double posts_per_second = 0;
  double flag_f1 = 0;  ///< The macro-F1 of `flagged`.
  double task_f1 = 0;  ///< The mean macro-F1 of the tasks.
  double recall = 0;   ///< Of harmful posts.
  bool within_bound = false;
};

struct CompressResult {
  std::int64_t row_count = 0;
  std::vector<CompressionCandidate> candidates;  ///< The first is the teacher.
  std::size_t chosen_index = 0;
  bool uses_teacher_labels = false;  ///< The metrics measure agreement with the teacher.
};

/// Distils a model and saves the fastest candidate within the bound, which may be the teacher.
/// Requires LibTorch.
CompressResult compress(const CompressOptions& options, const Reporter& reporter = {});

}  // namespace comity
