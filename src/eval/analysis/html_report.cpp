#include "eval/analysis/html_report.h"

#include <algorithm>
#include <array>
#include <format>
#include <string_view>
#include <utility>

#include "eval/analysis/analysis_format.h"
#include "eval/analysis/training_curves.h"
#include "eval/formatting.h"
#include "eval/intervals.h"
#include "hub/digest.h"
#include "model/model.h"
#include "text/base64.h"

namespace comity::eval {
namespace {

struct WebFile {
  std::string_view stem;
  std::string_view contents;
};

constexpr auto kWebFiles = std::to_array<WebFile>({
#include "web/report.inc"
});

std::string_view get_report_file(std::string_view stem) {
  return std::ranges::find(kWebFiles, stem, &WebFile::stem)->contents;
}

/// Each point is [threshold, true positives, false positives].
Json make_curve_points(std::span<const ThresholdCounts> threshold_counts) {
  constexpr std::size_t kMaxPointCount = 300;
  Json points = Json::array();
  std::int64_t true_positives = 0;
  std::int64_t false_positives = 0;
  for (const ThresholdCounts& entry : merge_thresholds(threshold_counts, kMaxPointCount)) {
    points.push_back(
        {entry.threshold, true_positives += entry.positives, false_positives += entry.negatives});
  }
  return points;
}

/// As `make_curve_points`, at each multiple of 0.01 and at `model_threshold`.
Json make_threshold_table(std::span<const ThresholdCounts> threshold_counts,
                          double model_threshold) {
  constexpr int kThresholdCount = 100;
  std::vector thresholds{model_threshold};
  for (int index = 1; index < kThresholdCount; ++index)
    thresholds.push_back(static_cast<double>(index) / kThresholdCount);
  std::ranges::sort(thresholds, std::greater());
  thresholds.erase(std::ranges::unique(thresholds).begin(), thresholds.end());

  Json points = Json::array();
  ThresholdCounts cumulative;
  auto next_counts = threshold_counts.begin();
  for (const double threshold : thresholds) {
    for (; next_counts != threshold_counts.end() && next_counts->threshold >= threshold;
         ++next_counts) {
      cumulative.positives += next_counts->positives;
      cumulative.negatives += next_counts->negatives;
    }
    points.push_back({threshold, cumulative.positives, cumulative.negatives});
  }
  return points;
}

/// Appends the epochs of the model and, recursively, of its members to `runs`.
void add_training_runs(const model::Provenance& provenance, const std::string& member, Json& runs) {
  if (provenance.epochs.is_array() && !provenance.epochs.empty()) {
    runs.push_back(
        {{"member", member}, {"epochs", provenance.epochs}, {"kept_epoch", provenance.kept_epoch}});
  }
  int member_number = 0;
  for (const model::Provenance& member_provenance : provenance.members) {
    add_training_runs(member_provenance,
                      member + (member.empty() ? "" : ".") + std::to_string(++member_number), runs);
  }
}

Json make_page_data(const AnalysisReport& report) {
  const ScoredDataset& dataset = report.dataset;
  const std::vector<ScoredLabel> scored_labels =
      make_harm_scored_labels(dataset.harm_labels, dataset.predictions);
  const std::vector<ThresholdCounts> threshold_counts = count_by_threshold(scored_labels);
  Json json = to_json(report, PostDetail::kWithText);
  json["version"] = COMITY_VERSION;
  json["model"] = dataset.model.name;
  for (const auto& file : dataset.gold.files) json["file_names"].push_back(file.first);
  json["curve"] = make_curve_points(threshold_counts);
  json["trade_off"] =
      make_threshold_table(threshold_counts, dataset.model.classifier.get_threshold());
  for (const CalibrationBin& bin : compute_calibration_bins(scored_labels)) {
    json["reliability"].push_back(
        {{"score", bin.mean_probability},
         {"posts", bin.positive_rate.total},
         {"harmful", bin.positive_rate.count},
         {"interval", to_json_value(compute_confidence_interval(bin.positive_rate))}});
  }
  for (const ModelComparison& comparison : report.comparisons)
    json["against"][comparison.model]["curve"] = make_curve_points(comparison.threshold_counts);
  add_training_runs(dataset.model.classifier.get_model().provenance, "",
                    json["training"] = Json::array());
  json["training_curves"] = make_training_curves(dataset.model.classifier.get_model());
  return json;
}

/// Escapes "<", so that no post can close the script element or open a comment.
std::string escape_json_for_script(const Json& json) {
  std::string text;
  for (const char c : to_json_line(json)) text += c == '<' ? "\\u003c" : std::string(1, c);
  return text;
}

/// The Content-Security-Policy hash source of an inline script or style.
std::string format_csp_hash(std::string_view contents) {
  constexpr int kHex = 16;
  const std::string hex = hub::compute_sha256(contents);
  std::string bytes;
  for (std::size_t index = 0; index < hex.size(); index += 2) {
    bytes += static_cast<char>(std::stoi(hex.substr(index, 2), nullptr, kHex));
  }
  return "'sha256-" + text::encode_base64(bytes) + "'";
}

}  // namespace

std::string to_html(const AnalysisReport& report, const Json& gate,
                    std::span<const std::string> warnings) {
  Json data = make_page_data(report);
  data["gate"] = gate;
  data["warnings"] = warnings;
  std::string script;
  for (const auto* stem : {"elements", "plots", "policy", "overview", "findings", "tasks",
                           "comparison", "training", "checks", "main"})
    script += get_report_file(stem);
  const std::string_view style = get_report_file("style");
  const std::string policy = std::format(
      "default-src 'none'; script-src {}; style-src {}; base-uri 'none'; form-action 'none'; "
      "require-trusted-types-for 'script'",
      format_csp_hash(script), format_csp_hash(style));
  const std::string escaped_data = escape_json_for_script(data);
  return std::vformat(get_report_file("page"),
                      std::make_format_args(policy, style, escaped_data, script));
}

}  // namespace comity::eval
