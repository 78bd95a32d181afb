#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

// How a model was made: `origin` in `comity.json`. It never contains posts or directory paths.
//
// `unparsed` holds the keys of a stored record that are unknown or have a value of an unexpected
// type, so that they survive a load and save.

namespace comity::model {

struct FileRecord {
  std::optional<std::string> name;    ///< Without its directory.
  std::optional<std::string> sha256;  ///< Unset for a pipe, which cannot be read twice.
  Json unparsed;
};

/// One source of a mixture.
struct SourceRecord {
  std::string name;
  std::vector<FileRecord> files;
  std::vector<std::string> languages;
  std::optional<std::string> license;
  std::optional<std::string> attribution;
  std::int64_t training_row_count = 0;  ///< Distinct rows.
  std::int64_t epoch_row_count = 0;     ///< With the copies that its weight adds.
  std::int64_t dev_row_count = 0;
  Json unparsed;
};

/// The mixture of `train --data`.
struct MixtureRecord {
  FileRecord file;
  std::vector<SourceRecord> sources;
  std::vector<FileRecord> excluded_files;
  Json unparsed;
};

/// The arguments that reproduce the split of validation rows from the training files.
struct HeldOutRecord {
  double fraction = 0;
  std::int64_t seed = 0;
  std::string digest;  ///< `compute_posts_digest` of the held-out rows.
  Json unparsed;
};

/// BCP 47 tags, which a model's author adds to `comity.json`.
struct LanguageRecord {
  std::vector<std::string> trained;
  std::vector<std::string> tested;
  Json unparsed;
};

/// One run of `calibrate`.
struct CalibrationRecord {
  std::optional<std::string> comity_version;
  std::vector<FileRecord> files;
  std::optional<std::int64_t> row_count;
  std::optional<double> prevalence;
  Json unparsed;
};

/// One run of `compress` that replaced the scorer.
struct CompressionRecord {
  std::optional<std::string> comity_version;
  std::optional<std::string> scorer_name;
  std::vector<FileRecord> files;
  std::optional<std::vector<FileRecord>> dev_files;
  std::optional<double> max_loss;
  std::optional<bool> flags_only;
  std::shared_ptr<const CompressionRecord> previous;  ///< Null unless the teacher was compressed.
  Json unparsed;
};

/// A field that is unset, null or an empty plain vector is omitted from `comity.json`. The `Json`
/// fields have the formats of higher layers.
struct Provenance {
  std::vector<Provenance> members;  ///< Of a blend.

  Json epochs;                             ///< The loss and validation metrics of each epoch.
  std::optional<std::int64_t> kept_epoch;  ///< 1-based.
  std::optional<std::int64_t> kept_step;   ///< Set only with validation within epochs.
  Json run;  ///< The identity of a finished member's run, which resuming compares.
  std::optional<std::int64_t> fitted_row_count;  ///< The rows that calibration was fitted on.

  std::optional<std::string> comity_version;
  std::vector<std::string> models;  ///< The names that `ensemble` was given.
  Json recipe;
  std::shared_ptr<const Provenance> initial_model;  ///< Of the model that `init` names, or null.
  /// The hub commit of each of the recipe's encoders; "" for a local directory.
  std::optional<std::vector<std::string>> encoder_revisions;
  std::optional<MixtureRecord> mixture;
  std::optional<LanguageRecord> languages;
  std::optional<std::vector<FileRecord>> training_files;
  std::optional<std::vector<FileRecord>> dev_files;
  std::optional<std::string> split_column;  ///< If unset, the rows of every split were trained on.
  std::optional<std::int64_t> training_row_count;
  std::optional<HeldOutRecord> held_out;

  Json folds;                      ///< The spread of the cross-validation metrics.
  std::optional<Json> validation;  ///< The validation metrics; JSON null if there are none.
  std::optional<bool> collapsed;
  std::optional<std::vector<std::string>> unlearned_tasks;  ///< Unset if no task was tested.

  std::vector<CalibrationRecord> calibrations;
  std::shared_ptr<const CompressionRecord> compression;  ///< The most recent one, or null.

  Json unparsed;
};

/// JSON null for an empty `provenance`.
Json serialize_provenance(const Provenance& provenance);

/// Throws `CorruptFileError` unless `json` is null or an object.
Provenance parse_provenance(const Json& json);

}  // namespace comity::model
