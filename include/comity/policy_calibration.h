#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "comity/classifier.h"
#include "comity/data.h"
#include "comity/report.h"
#include "comity/reporter.h"

namespace comity {

/// Targets for the thresholds of `score`. Set `remove_precision`, one target for review, or both.
struct CalibratePolicyOptions {
  DataSource file;  ///< A random sample of the traffic, which the model was not trained on.
  DataOptions data;
  std::optional<double> remove_precision;  ///< The minimum precision of removals. Requires labels.
  /// The minimum fraction of harmful posts that are reviewed or removed. Requires labels.
  std::optional<double> review_recall;
  std::optional<std::int64_t> review_budget;     ///< The posts that moderators can review per day.
  std::optional<std::int64_t> daily_post_count;  ///< Required with `review_budget`.
  /// If set, receives the policy. An existing file is replaced only if it has no other rules.
  std::filesystem::path output;
};

struct CalibratePolicyResult {
  std::optional<double> review_threshold;
  std::optional<double> remove_threshold;
  /// False if the sample is too small for the targets to hold on new posts with confidence.
  bool is_target_guaranteed = true;
  std::string toml;        ///< For `Policy::parse`.
  FormattedReport report;  ///< The thresholds, and the metrics of each action on the sample.
};

/// Selects a policy's thresholds for `classifier`, which is not changed. Throws `InputError` if no
/// threshold reaches a target.
CalibratePolicyResult calibrate_policy(const Classifier& classifier,
                                       const CalibratePolicyOptions& options,
                                       const Reporter& reporter = {});

}  // namespace comity
