#pragma once

#include <optional>
#include <string>
#include <vector>

#include "comity/reporter.h"
#include "comity/training.h"
#include "data/training_set.h"
#include "model/provenance.h"
#include "train/config/recipe.h"

namespace comity::training {

/// The rows of a run and their provenance. Files are hashed when they are read, since they may
/// change during training.
struct TrainingInput {
  data::TrainingSet set;
  std::vector<model::FileRecord> training_files;
  std::vector<model::FileRecord> dev_files;
  std::optional<std::string> split_column;  ///< Unset for a mixture.
  std::optional<model::MixtureRecord> mixture;
};

/// Reads `options.files` or `options.mixture`, and `options.dev_files`. If `recipe` may update an
/// initial model, a file's label column may have only one class.
TrainingInput read_training_input(const TrainOptions& options, const Recipe& recipe,
                                  const Reporter& reporter);

/// Copies every field of `input` but `set`.
void record_training_input(model::Provenance& provenance, const TrainingInput& input);

}  // namespace comity::training
