#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/file_source.h"
#include "base/json.h"
#include "comity/classifier.h"
#include "labels/calibration.h"
#include "labels/quantile_mapping.h"
#include "model/provenance.h"
#include "model/scorer.h"

namespace comity::model {

class ContentHasher;

struct Model {
  LabelScheme scheme;
  std::shared_ptr<const Scorer> scorer;
  labels::DecisionRule rule;
  Provenance provenance;
  labels::Calibration calibration;
  labels::QuantileMapping old_score_mapping;  ///< Of `Prediction::score`.
  /// Returns the contents of `kTrainingLogFileName`, which scoring never reads. May be null.
  std::function<std::string()> read_training_log;
  /// By `labels::AttributeSource::to_string()`.
  std::map<std::string, labels::QuantileMapping> old_label_score_mappings;

  [[nodiscard]] bool has_old_score_mappings() const {
    return !old_score_mapping.points.empty() || !old_label_score_mappings.empty();
  }

  /// Returns whether there were any.
  bool remove_old_score_mappings();

  /// Applies `calibration` to the output of `scorer`.
  [[nodiscard]] std::vector<labels::Scores> score_texts(
      std::span<const std::string_view> texts) const;
};

inline Classifier make_classifier(const Model& model) {
  return Classifier(std::make_shared<const Model>(model));
}

/// Loads a Comity model or, if `files` has no `comity.json`, a pretrained Hugging Face classifier.
/// If `hasher` is not null, it records the files that are read.
Model load_model(const FileSource& files, const LoadOptions& options, const Reporter& reporter,
                 ContentHasher* hasher = nullptr);

/// Files that are already in `directory` are listed in the manifest as part of the model.
void save_model(const Model& model, const std::filesystem::path& directory);

/// Copies the out-of-fold predictions of `files`, if it has any, to `directory`.
void copy_out_of_fold_file(const FileSource& files, const std::filesystem::path& directory);

/// Saves each member in its own subdirectory of `directory`, and returns the subdirectory names.
Json save_members(std::span<const Model> members, const std::filesystem::path& directory);

/// A file in `directory` that its manifest does not list, if there is one.
std::optional<std::filesystem::path> find_foreign_file(const std::filesystem::path& directory);

}  // namespace comity::model
