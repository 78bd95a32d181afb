#pragma once

#include "comity/reporter.h"
#include "labels/calibration.h"
#include "train/transformer/encoder.h"

namespace comity::training {

/// Whether `read_for_training` has loaded every logit of `transformer` from `source`.
bool has_whole_source_head(const SourceClassifier& source, const model::Transformer& transformer);

/// Initializes the logits of each task of `scheme` that `source` has, if both heads are of one
/// kind. A combination gets the mean of the weights of the source's combinations that agree with
/// it. Combinations that agree with the same ones divide that probability, and keep their
/// differences. Reports the tasks that are kept, new and dropped.
void transfer_head(const SourceClassifier& source, const LabelScheme& scheme,
                   model::Transformer& transformer, const Reporter& reporter);

/// Rescales the last linear layer, so that `transformer` outputs what `calibration` would make of
/// its present outputs. Copies of `transformer` are unchanged.
void fold_calibration(const labels::Calibration& calibration, model::Transformer& transformer);

/// The calibration that undoes `calibration`.
labels::Calibration invert_calibration(labels::Calibration calibration);

}  // namespace comity::training
