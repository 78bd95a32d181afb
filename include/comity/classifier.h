#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "comity/hardware.h"
#include "comity/labels.h"
#include "comity/reporter.h"

namespace comity {

namespace model {
struct Model;
class ContentHasher;
class ScoreCache;
}  // namespace model

/// The name of the multilingual model that ships with Comity. Its encoder is downloaded on first
/// use.
inline constexpr const char* kModerationModel = "builtin:moderation";

/// BCP 47 tags, such as "de" or "hi-Latn". Both are empty if the model records no languages.
struct ModelLanguages {
  std::vector<std::string> trained;
  std::vector<std::string> tested;  ///< Evaluated, but not in the training data.
};

/// The fields before `hardware` apply only to a pretrained Hugging Face classifier. A Comity model
/// stores its own settings.
struct LoadOptions {
  std::vector<std::string> benign;  ///< The benign labels, if their names do not identify them.
  bool multi_label =
      false;           ///< Treats the labels as independent, regardless of the model's config.
  bool unmask = true;  ///< Strips markup and deobfuscates each post before scoring it.
  Hardware hardware;
  /// Computes `Classifier::get_content_hash` concurrently with loading, instead of on first use.
  bool hash_while_loading = false;
};

/// Scores posts and applies the model's decision rule. Thread-safe, and cheap to copy.
class Classifier {
 public:
  /// Loads the built-in model, or a directory or hub name of a model that Comity or transformers
  /// saved. Throws `InputError`, or `Error` if a download fails.
  static Classifier load(const std::string& directory_or_name = kModerationModel,
                         const LoadOptions& options = {}, const Reporter& reporter = {});

  explicit Classifier(std::shared_ptr<const model::Model> model);

  /// The `directory_or_name` that was passed to `load`.
  [[nodiscard]] const std::string& get_name() const { return name_; }

  /// The `options` that were passed to `load`.
  [[nodiscard]] const LoadOptions& get_load_options() const { return load_options_; }

  /// A SHA-256, as 64 hexadecimal digits, over the names and contents of the files that `load`
  /// read, including those of an adapter's base model. It does not depend on their location. Empty
  /// if `load` did not create this classifier.
  ///
  /// The first call reads the files, and throws `InputError` if one has changed since `load`.
  [[nodiscard]] std::string get_content_hash() const;

  [[nodiscard]] const LabelScheme& get_scheme() const;

  /// The minimum `score` of a flagged post.
  [[nodiscard]] double get_threshold() const;

  /// A copy that uses `threshold` for `flagged` and for the labels of every task. The scores are
  /// unchanged. Throws `InputError` unless it is from 0 to 1.
  [[nodiscard]] Classifier with_threshold(double threshold) const;

  /// For a model with independent tasks, each top-tier task's name and the minimum probability of a
  /// harmful label. Empty if every task uses `get_threshold()`.
  [[nodiscard]] std::vector<std::pair<std::string, double>> get_task_thresholds() const;

  /// The names of the tasks that were not better than chance in validation.
  [[nodiscard]] std::vector<std::string> get_unlearned_tasks() const;

  /// From `origin.languages` in `comity.json`; `trained` defaults to those of the training mixture.
  [[nodiscard]] ModelLanguages get_languages() const;

  /// Returns one prediction per post, in order. Long posts are scored in windows. A prediction does
  /// not depend on the other posts, except for rounding on a GPU.
  [[nodiscard]] std::vector<Prediction> classify(std::span<const std::string> posts) const;

  /// As `classify`, and sets each `explanation`. Takes up to about 50 times as long.
  [[nodiscard]] std::vector<Prediction> explain(std::span<const std::string> posts) const;

  /// Applies the mapping that `calibrate` fitted for `CalibrationGoal::kOldScores`. Returns `score`
  /// if the model has none. `source` is the output that `score` came from, as in `--attribute`.
  [[nodiscard]] float map_to_old_scale(float score, const std::string& source = "score") const;

  /// Internal to the library.
  [[nodiscard]] const model::Model& get_model() const { return *model_; }

 private:
  std::shared_ptr<const model::Model> model_;
  std::shared_ptr<model::ScoreCache> cache_;
  std::optional<double> threshold_;  ///< Overrides those of `model_`.
  std::string name_;
  LoadOptions load_options_;
  std::shared_ptr<const model::ContentHasher> content_hasher_;
};

/// Saves any model that `Classifier::load` accepts as a directory that has the same scores and
/// needs no network or other directory. `output` must not exist, be empty, or contain only a Comity
/// model, which is replaced atomically.
void export_model(const std::string& directory_or_name, const std::filesystem::path& output,
                  const LoadOptions& options = {}, const Reporter& reporter = {});

}  // namespace comity
