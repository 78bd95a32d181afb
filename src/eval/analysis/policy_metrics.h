#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/json.h"
#include "comity/evaluation.h"

namespace comity::eval {

/// One element per action, from `kAllow`. Every prediction must have a decision. `harm_labels` is
/// from `compute_harm_labels`.
std::vector<ActionMetrics> compute_action_metrics(std::span<const Prediction> predictions,
                                                  std::span<const int> harm_labels);

Json actions_to_json(std::span<const ActionMetrics> actions);
std::string actions_to_text(std::span<const ActionMetrics> actions);

}  // namespace comity::eval
