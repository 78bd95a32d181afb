#pragma once

#include <span>

#include "calibration/calibration_set.h"
#include "comity/policy_calibration.h"

namespace comity::calibration {

/// Throws `InputError` for a missing, conflicting or out-of-range target.
void validate_policy_targets(const CalibratePolicyOptions& options);

/// Sets the thresholds, `is_target_guaranteed` and `toml`. `scores` must not be empty, and
/// `harmful` has one element per score.
CalibratePolicyResult select_policy_thresholds(const CalibratePolicyOptions& options,
                                               std::span<const float> scores,
                                               const HarmLabels& harmful);

}  // namespace comity::calibration
