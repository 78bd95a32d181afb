#include "train/data/objective.h"

#include <algorithm>
#include <cmath>
#include <format>

#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>

#include "base/strings.h"
#include "train/data/balancing_weights.h"

namespace comity::training {

Objective::Objective(const data::TrainingSet& set, const Recipe& recipe, std::int64_t class_count)
    : set_(set),
      class_count_(class_count),
      weight_power_(recipe.class_weights == ClassWeights::kSquareRoot ? 0.5 : 1),
      row_weights_(compute_balancing_weights(set, recipe.even_files, recipe.even_kinds)) {
  for (std::size_t g = 0; g < set.scheme.groups.size(); ++g) {
    const std::vector<std::size_t>& tasks = set.scheme.groups[g].tasks;
    terms_.push_back({.index = 0, .group = g, .tasks = tasks});
    if (recipe.loss != Loss::kMultiTask || tasks.size() == 1) continue;
    for (std::size_t tier = 0; tier < tasks.size(); ++tier) {
      terms_.push_back({.index = tier + 1, .group = g, .tasks = {tasks[tier]}});
    }
  }
  if (recipe.class_weights == ClassWeights::kNone) return;
  for (Term& term : terms_) count_classes(term);
}

labels::LabelIds Objective::get_term_labels(const Term& term, std::size_t row) const {
  labels::LabelIds label_ids(set_.scheme.tasks.size(), labels::kUnknown);
  for (const std::size_t task : term.tasks) label_ids[task] = set_.label_ids[row][task];
  return label_ids;
}

void Objective::count_classes(Term& term) const {
  double row_count = 0;
  for (const labels::LabelIds& label_ids : set_.label_ids) {
    Combination labels;
    for (const std::size_t task : term.tasks) labels.push_back(label_ids[task]);
    if (std::ranges::min(labels) == labels::kUnknown) continue;
    ++term.class_row_counts[labels];
    ++row_count;
  }
  if (row_count > 0) term.balanced_count = row_count / term.class_row_counts.size();
}

/// A row with an unknown label is weighted by the mean size of the classes that it may belong to.
double Objective::compute_class_weight(const Term& term, const labels::LabelIds& label_ids) const {
  const Group tiers{.tasks = term.tasks};
  double class_count = 0;
  double row_count = 0;
  for (const auto& [combination, count] : term.class_row_counts) {
    if (!labels::is_consistent_with(tiers, combination, label_ids)) continue;
    ++class_count;
    row_count += count;
  }
  return class_count == 0 ? 1
                          : std::pow(term.balanced_count * class_count / row_count, weight_power_);
}

void Objective::set_teacher_targets(TrainingBatch& batch, std::span<const std::size_t> rows) const {
  const std::int64_t row_count = std::ssize(rows);
  const std::int64_t group_count = std::ssize(set_.scheme.groups);
  batch.targets = {
      .allowed = at::ones({row_count, class_count_, group_count, class_count_}, at::kBool),
      .weights = at::zeros({row_count, class_count_, group_count})};
  auto allowed = batch.targets.allowed.accessor<bool, 4>();
  auto weights = batch.targets.weights.accessor<float, 3>();
  for (std::int64_t i = 0; i < row_count; ++i) {
    for (std::int64_t g = 0; g < group_count; ++g) {
      const std::vector<float>& probabilities = set_.teacher_scores[rows[i]].groups[g];
      for (std::int64_t term = 0; term < std::ssize(probabilities); ++term) {
        weights[i][term][g] = probabilities[term];
        for (std::int64_t c = 0; c < class_count_; ++c) allowed[i][term][g][c] = c == term;
      }
    }
  }
  batch.loss_divisor = batch.targets.weights.sum();
}

void Objective::set_targets(TrainingBatch& batch, std::span<const std::size_t> rows) const {
  if (!set_.teacher_scores.empty()) return set_teacher_targets(batch, rows);
  const auto hard_term_count =
      static_cast<std::int64_t>(std::ranges::max(terms_, {}, &Term::index).index + 1);
  const std::int64_t term_count = hard_term_count + (set_.soft_targets.empty() ? 0 : 1);
  const std::int64_t group_count = std::ssize(set_.scheme.groups);
  batch.targets = {
      .allowed = at::ones({std::ssize(rows), term_count, group_count, class_count_}, at::kBool),
      .weights = at::zeros({std::ssize(rows), term_count, group_count})};
  auto allowed = batch.targets.allowed.accessor<bool, 4>();
  auto weights = batch.targets.weights.accessor<float, 3>();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const Term& term : terms_) {
      const Group& group = set_.scheme.groups[term.group];
      labels::LabelIds label_ids = get_term_labels(term, rows[i]);
      const auto set_term = [&](std::size_t index, float probability) {
        weights[i][index][term.group] =
            probability * row_weights_[rows[i]] * compute_class_weight(term, label_ids);
        for (std::size_t c = 0; c < group.combinations.size(); ++c)
          allowed[i][index][term.group][c] =
              labels::is_consistent_with(group, group.combinations[c], label_ids);
      };
      const float confidence = set_.get_confidence(rows[i], group);
      set_term(term.index, confidence);
      if (confidence == 1) continue;
      int& label = label_ids[group.tasks.front()];
      label = 1 - label;
      set_term(hard_term_count, 1 - confidence);
    }
  }
  batch.loss_divisor = batch.targets.weights.select(1, 0).sum();
  if (term_count > hard_term_count)
    batch.loss_divisor += batch.targets.weights.select(1, hard_term_count).sum();
}

std::vector<std::vector<double>> Objective::compute_prior_logits() const {
  std::vector<std::vector<double>> logits;
  for (const Term& term : terms_) {
    if (term.index > 0) continue;
    const Group& group = set_.scheme.groups[term.group];
    std::map<Combination, double> weights;
    for (std::size_t row = 0; row < set_.label_ids.size(); ++row) {
      Combination combination;
      for (const std::size_t task : term.tasks) combination.push_back(set_.label_ids[row][task]);
      const float confidence = set_.get_confidence(row, group);
      weights[combination] += confidence * row_weights_[row];
      if (confidence < 1)
        weights[{1 - combination.front()}] += (1 - confidence) * row_weights_[row];
    }
    std::vector<double>& group_logits = logits.emplace_back();
    for (const Combination& combination : group.combinations) {
      labels::LabelIds label_ids(set_.scheme.tasks.size(), labels::kUnknown);
      for (std::size_t tier = 0; tier < term.tasks.size(); ++tier)
        label_ids[term.tasks[tier]] = combination[tier];
      group_logits.push_back(
          std::log((weights[combination] + 1) * compute_class_weight(term, label_ids)));
    }
  }
  return logits;
}

std::vector<std::string> Objective::describe_class_weights() const {
  std::vector<std::string> lines;
  for (const Term& term : terms_) {
    std::vector<std::string> names;
    std::vector<std::string> weights;
    names.reserve(term.tasks.size());
    weights.reserve(term.class_row_counts.size());
    for (const std::size_t task : term.tasks) names.push_back(set_.scheme.tasks[task].name);
    for (const auto& [combination, count] : term.class_row_counts) {
      weights.push_back(
          std::format("{} {:.2f}",
                      labels::get_combination_name(set_.scheme, {.tasks = term.tasks}, combination),
                      std::pow(term.balanced_count / count, weight_power_)));
    }
    if (!weights.empty()) lines.push_back(std::format("{}: {}", join(names, "/"), join(weights)));
  }
  return lines;
}

}  // namespace comity::training
