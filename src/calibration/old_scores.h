#pragma once

#include "comity/training.h"
#include "model/model.h"

namespace comity::calibration {

/// Fits one quantile mapping for each of `options.old_score_columns`, on the rows that have a score
/// in that column. The model's other mappings are kept.
CalibrateResult fit_old_score_mappings(model::Model& model, const CalibrateOptions& options,
                                       const Reporter& reporter);

}  // namespace comity::calibration
