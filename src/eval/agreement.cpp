#include "eval/agreement.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <optional>

#include "base/strings.h"
#include "eval/evaluate.h"
#include "eval/formatting.h"
#include "eval/intervals.h"

namespace comity::eval {
namespace {

void add_flag_pair(FlagAgreement& flags, bool flagged, bool baseline_flagged) {
  if (flagged) {
    ++(baseline_flagged ? flags.both : flags.only_model);
  } else {
    ++(baseline_flagged ? flags.only_baseline : flags.neither);
  }
}

struct AgreementRates {
  Proportion agreement;
  Proportion flags_kept;  ///< The model's flags among the baseline's.
  Proportion flag_rate;
  Proportion baseline_flag_rate;
  std::optional<double> kappa;  ///< Cohen's; undefined if both make one decision for every post.
};

AgreementRates compute_agreement_rates(const FlagAgreement& flags) {
  const auto [both, neither, only_model, only_baseline] = flags;
  const std::int64_t total = both + neither + only_model + only_baseline;
  AgreementRates rates{.agreement = {.count = both + neither, .total = total},
                       .flags_kept = {.count = both, .total = both + only_baseline},
                       .flag_rate = {.count = both + only_model, .total = total},
                       .baseline_flag_rate = {.count = both + only_baseline, .total = total}};
  const std::int64_t denominator = ((both + only_model) * (neither + only_model)) +
                                   ((both + only_baseline) * (neither + only_baseline));
  if (denominator > 0) {
    rates.kappa = 2 * static_cast<double>((both * neither) - (only_model * only_baseline)) /
                  static_cast<double>(denominator);
  }
  return rates;
}

BaselineAgreement compare_predictions(const LabelScheme& scheme,
                                      std::span<const Prediction> predictions,
                                      const Classifier& baseline, const data::EvaluationSet& posts,
                                      const Reporter& reporter) {
  constexpr std::size_t kMaxDisagreementCount = 20;
  const std::vector<Prediction> others = classify_all(baseline, posts.texts, reporter);
  BaselineAgreement result{.baseline = baseline.get_name()};
  for (std::size_t row = 0; row < others.size(); ++row) {
    add_flag_pair(result.flags, predictions[row].flagged, others[row].flagged);
    if (predictions[row].flagged == others[row].flagged) continue;
    result.disagreements.push_back({.id = posts.ids[row],
                                    .flagged = predictions[row].flagged,
                                    .score = predictions[row].score,
                                    .baseline_score = others[row].score});
  }
  std::ranges::stable_sort(result.disagreements, std::greater(), [](const Disagreement& entry) {
    return std::abs(entry.score - entry.baseline_score);
  });
  result.disagreements.resize(std::min(result.disagreements.size(), kMaxDisagreementCount));

  const std::vector<Task>& baseline_tasks = baseline.get_scheme().tasks;
  for (std::size_t task = 0; task < scheme.tasks.size(); ++task) {
    const std::size_t other_task =
        std::ranges::find(baseline_tasks, scheme.tasks[task]) - baseline_tasks.begin();
    if (other_task == baseline_tasks.size()) continue;
    Proportion same_labels{.total = std::ssize(others)};
    for (std::size_t row = 0; row < others.size(); ++row)
      same_labels.count += predictions[row].labels[task] == others[row].labels[other_task] ? 1 : 0;
    result.tasks.emplace_back(scheme.tasks[task].name, same_labels);
  }
  for (const data::SliceColumn& column : posts.slices) {
    const std::size_t first_slice = result.slices.size();
    for (const std::string& name : column.slices)
      result.slices.push_back({.column = column.name, .name = name});
    for (std::size_t row = 0; row < others.size(); ++row) {
      add_flag_pair(result.slices[first_slice + column.values[row]].flags, predictions[row].flagged,
                    others[row].flagged);
    }
  }
  return result;
}

Json flag_agreement_to_json(const FlagAgreement& flags) {
  const AgreementRates rates = compute_agreement_rates(flags);
  return {{"rows", rates.agreement.total},
          {"agreement", to_json_value(compute_fraction(rates.agreement))},
          {"agreement_interval", to_json_value(compute_confidence_interval(rates.agreement))},
          {"kappa", to_json_value(rates.kappa)},
          {"flags_kept", to_json_value(compute_fraction(rates.flags_kept))},
          {"flag_rate", to_json_value(compute_fraction(rates.flag_rate))},
          {"baseline_flag_rate", to_json_value(compute_fraction(rates.baseline_flag_rate))},
          {"flag_rate_change", static_cast<double>(flags.only_model - flags.only_baseline) /
                                   static_cast<double>(rates.agreement.total)},
          {"newly_flagged", flags.only_model},
          {"no_longer_flagged", flags.only_baseline}};
}

std::vector<std::string> format_agreement_row(const std::string& name, const FlagAgreement& flags) {
  const AgreementRates rates = compute_agreement_rates(flags);
  return {replace_control_characters(name),        std::to_string(rates.agreement.total),
          format_percent(rates.agreement),         format_decimal(rates.kappa),
          format_percent(rates.flags_kept),        format_percent(rates.flag_rate),
          format_percent(rates.baseline_flag_rate)};
}

}  // namespace

std::vector<BaselineAgreement> compute_agreement(const Classifier& classifier,
                                                 std::span<const Classifier> baselines,
                                                 const data::EvaluationSet& posts,
                                                 const Reporter& reporter) {
  const std::vector<Prediction> predictions = classify_all(classifier, posts.texts, reporter);
  std::vector<BaselineAgreement> agreements;
  agreements.reserve(baselines.size());
  for (const Classifier& baseline : baselines) {
    agreements.push_back(
        compare_predictions(classifier.get_scheme(), predictions, baseline, posts, reporter));
  }
  return agreements;
}

Json agreement_to_json(std::span<const BaselineAgreement> agreements) {
  Json json{{"rows", compute_agreement_rates(agreements.front().flags).agreement.total}};
  for (const BaselineAgreement& agreement : agreements) {
    Json entry = flag_agreement_to_json(agreement.flags);
    for (const auto& [task, same_labels] : agreement.tasks)
      entry["tasks"][task]["agreement"] = to_json_value(compute_fraction(same_labels));
    for (const BaselineAgreement::Slice& slice : agreement.slices)
      entry["by"][slice.column][slice.name] = flag_agreement_to_json(slice.flags);
    entry["disagreements"] = Json::array();
    for (const Disagreement& disagreement : agreement.disagreements) {
      entry["disagreements"].push_back({{"id", disagreement.id},
                                        {"flagged", disagreement.flagged},
                                        {"score", disagreement.score},
                                        {"baseline_score", disagreement.baseline_score}});
    }
    json["against"][agreement.baseline] = std::move(entry);
  }
  return json;
}

std::string agreement_to_text(std::span<const BaselineAgreement> agreements) {
  std::vector<std::string> parts;
  for (const BaselineAgreement& agreement : agreements) {
    TableRows rows{{"", "posts", "agreement", "kappa", "flags kept", "flag rate", "baseline's"},
                   format_agreement_row("all", agreement.flags)};
    for (const BaselineAgreement::Slice& slice : agreement.slices)
      rows.push_back(format_agreement_row(slice.column + ' ' + slice.name, slice.flags));
    std::string text = std::format(
        "Agreement with {} on unlabelled posts, which is not a measure of accuracy\n{}"
        "  Newly flagged: {}. No longer flagged: {}.\n",
        replace_control_characters(agreement.baseline), format_table(rows),
        agreement.flags.only_model, agreement.flags.only_baseline);
    for (const auto& [task, same_labels] : agreement.tasks) {
      text += std::format("  {}: the same label for {}.\n", replace_control_characters(task),
                          format_percent(same_labels));
    }
    parts.push_back(std::move(text));
  }
  return join(parts, "\n");
}

}  // namespace comity::eval
