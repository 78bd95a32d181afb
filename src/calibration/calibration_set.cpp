#include "calibration/calibration_set.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include "base/hash.h"
#include "base/strings.h"
#include "comity/error.h"
#include "eval/evaluate.h"
#include "model/chunked_scoring.h"
#include "model/document_scoring.h"

namespace comity::calibration {
namespace {

/// The top tier's label determines the result. If it is unknown, only a harmful lower tier does.
std::optional<bool> is_harmful_in_group(const LabelScheme& scheme, const Group& group,
                                        const labels::LabelIds& label_ids) {
  for (const std::size_t task : group.tasks) {
    if (label_ids[task] == labels::kUnknown) continue;
    if (!scheme.tasks[task].labels[label_ids[task]].benign) return true;
    if (task == group.tasks.front()) return false;
  }
  return std::nullopt;
}

}  // namespace

void check_post_count(const std::string& source, std::size_t post_count) {
  constexpr std::size_t kMinPostCount = 20;
  if (post_count >= kMinPostCount) return;
  throw InputError(std::format("{} has {}; calibration requires at least {}.", source,
                               format_count(post_count, "usable row"), kMinPostCount));
}

bool has_both_classes(const HarmLabels& harmful, std::size_t min_count) {
  return std::cmp_greater_equal(
      std::min(std::ranges::count(harmful, true), std::ranges::count(harmful, false)), min_count);
}

std::size_t CalibrationSet::count_rows(bool is_harmful) const {
  return std::ranges::count(harmful, is_harmful);
}

bool CalibrationSet::has_enough_rows() const {
  const auto has_enough = [](const HarmLabels& harm_labels) {
    return has_both_classes(harm_labels, kMinRowsPerClass);
  };
  return has_enough(harmful) || std::ranges::any_of(group_harmful, has_enough);
}

CalibrationSet CalibrationSet::select_rows(std::span<const std::size_t> indices) const {
  const auto select_values = [&](const auto& column) {
    return indices | std::views::transform([&](std::size_t index) { return column[index]; }) |
           std::ranges::to<std::vector>();
  };
  CalibrationSet subset{select_values(row_indices), select_values(texts), select_values(label_ids),
                        select_values(harmful)};
  for (const HarmLabels& group : group_harmful)
    subset.group_harmful.push_back(select_values(group));
  subset.has_overall_label = has_overall_label;
  subset.sample_weights = select_values(sample_weights);
  return subset;
}

std::string CalibrationSet::describe_shortage() const {
  return std::format(
      "{} harmful and {} harmless posts are too few; at least {} of each are required",
      count_rows(true), count_rows(false), kMinRowsPerClass);
}

CalibrationSet make_calibration_set(const LabelScheme& scheme,
                                    const data::EvaluationSet& evaluation_set,
                                    std::size_t max_row_count) {
  CalibrationSet calibration_set;
  if (evaluation_set.texts.empty()) return calibration_set;
  const std::vector<int> harm_labels = eval::compute_harm_labels(scheme, evaluation_set);
  const std::size_t row_count = std::min(max_row_count, evaluation_set.texts.size());
  for (std::size_t i = 0; i < row_count; ++i) {
    // A fixed offset within each stratum could alias with a periodic pattern in the file.
    const std::size_t stratum_start = i * evaluation_set.texts.size() / row_count;
    const std::size_t row =
        stratum_start + (combine_hash(0, i) %
                         (((i + 1) * evaluation_set.texts.size() / row_count) - stratum_start));

    calibration_set.row_indices.push_back(row);
    calibration_set.texts.push_back(evaluation_set.texts[row]);
    labels::LabelIds& label_ids =
        calibration_set.label_ids.emplace_back(scheme.tasks.size(), labels::kUnknown);
    calibration_set.harmful.emplace_back();
    if (model::is_blank(evaluation_set.texts[row])) continue;
    if (harm_labels[row] != labels::kUnknown)
      calibration_set.harmful.back() = harm_labels[row] == 1;
    for (const data::GoldColumn& column : evaluation_set.columns) {
      if (column.task && column.values[row] < std::ssize(scheme.tasks[*column.task].labels)) {
        label_ids[*column.task] = column.values[row];
      }
    }
  }
  calibration_set.sample_weights.assign(row_count, 1);
  calibration_set.has_overall_label =
      std::ranges::any_of(evaluation_set.columns, [](const auto& column) { return !column.task; });
  if (scheme.groups.size() == 1) return calibration_set;
  for (const Group& group : scheme.groups) {
    HarmLabels& harmful = calibration_set.group_harmful.emplace_back();
    for (const labels::LabelIds& label_ids : calibration_set.label_ids)
      harmful.push_back(is_harmful_in_group(scheme, group, label_ids));
  }
  return calibration_set;
}

void reweight_to_prevalence(CalibrationSet& calibration_set, double prevalence) {
  const auto is_known = [](int label) { return label != labels::kUnknown; };
  const double harmful_count = calibration_set.count_rows(true);
  double labelled_count = 0;
  for (const auto& [harmful, label_ids] :
       std::views::zip(calibration_set.harmful, calibration_set.label_ids)) {
    if (harmful.has_value() || std::ranges::any_of(label_ids, is_known)) ++labelled_count;
  }
  if (harmful_count == 0 || harmful_count == labelled_count) {
    throw InputError(std::format(
        "--prevalence requires both harmful and harmless posts, but {} of {} are harmful.",
        harmful_count, labelled_count));
  }
  const double observed = harmful_count / labelled_count;
  for (std::size_t row = 0; row < calibration_set.harmful.size(); ++row) {
    calibration_set.sample_weights[row] = calibration_set.harmful[row] == true
                                              ? prevalence / observed
                                              : (1 - prevalence) / (1 - observed);
  }
}

std::vector<labels::Scores> score_posts(const model::Model& model,
                                        std::span<const std::string> posts,
                                        const Reporter& reporter) {
  model::ScoreCache cache;
  return model::score_in_chunks(
      posts, reporter, [&](auto chunk) { return model::score_documents(model, cache, chunk); });
}

std::vector<Prediction> make_predictions(const model::Model& model,
                                         std::span<const labels::Scores> scores) {
  std::vector<Prediction> predictions;
  predictions.reserve(scores.size());
  for (const labels::Scores& row_scores : scores)
    predictions.push_back(labels::make_prediction(model.scheme, row_scores, model.rule));
  return predictions;
}

std::vector<float> compute_harm_scores(const model::Model& model,
                                       std::span<const labels::Scores> scores) {
  std::vector<float> harm_scores;
  harm_scores.reserve(scores.size());
  for (const labels::Scores& row_scores : scores)
    harm_scores.push_back(labels::compute_harm_probability(model.scheme, row_scores));
  return harm_scores;
}

std::vector<float> compute_group_scores(const model::Model& model,
                                        std::span<const labels::Scores> scores, std::size_t group) {
  std::vector<float> harm_scores;
  harm_scores.reserve(scores.size());
  for (const labels::Scores& row_scores : scores)
    harm_scores.push_back(labels::compute_harm_probability(model.scheme, row_scores, group));
  return harm_scores;
}

double compute_flagged_fraction(std::span<const float> scores, double threshold,
                                std::span<const float> sample_weights) {
  double flagged_weight = 0;
  double total_weight = 0;
  for (std::size_t row = 0; row < scores.size(); ++row) {
    const double weight = sample_weights.empty() ? 1 : sample_weights[row];
    total_weight += weight;
    if (scores[row] >= threshold) flagged_weight += weight;
  }
  return flagged_weight / total_weight;
}

}  // namespace comity::calibration
