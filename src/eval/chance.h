#pragma once

#include <optional>

#include "comity/evaluation.h"

namespace comity::eval {

/// Predictions are better than chance if their p-value is below this.
inline constexpr double kSignificanceLevel = 0.01;

/// The p-value of the hypothesis that the task's predictions are independent of its labels: the
/// smallest one-sided Fisher exact test of a label against the rest, with Bonferroni's correction
/// for over two labels. `nullopt` if the rows have fewer than two labels.
std::optional<double> compute_chance_p_value(const TaskMetrics& task);

}  // namespace comity::eval
