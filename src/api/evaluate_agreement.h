#pragma once

#include "comity/evaluation.h"
#include "data/evaluation_set.h"

namespace comity::api {

/// `evaluate` without labels: compares `classifier` with `options.baselines` on `posts`. Throws
/// `InputError` for an option that needs labels.
EvaluateResult evaluate_agreement(const Classifier& classifier, const data::EvaluationSet& posts,
                                  const EvaluateOptions& options, const Reporter& reporter);

}  // namespace comity::api
