#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "data/training_set.h"
#include "train/config/recipe.h"
#include "train/transformer/training_engine.h"

namespace comity::training {

/// Builds the loss targets and weights of each row.
///
/// The loss is a sum of terms, each the negative log-likelihood of a row's labels for some tiers of
/// a group. The first term covers all tiers jointly; the multi-task loss adds one per tier. As in
/// PyTorch, the weighted sum is divided by the sum of the first term's weights. In distillation
/// there is instead one term per combination, weighted by the teacher's probability. A soft target
/// splits its row's weight between the first term and an extra term for the opposite label.
class Objective {
 public:
  /// `set` must outlive the objective. `class_count` is that of the `GroupedSoftmax`.
  Objective(const data::TrainingSet& set, const Recipe& recipe, std::int64_t class_count);

  /// Sets `batch.targets` and `batch.loss_divisor` for `rows`.
  void set_targets(TrainingBatch& batch, std::span<const std::size_t> rows) const;

  /// For each group, the constant logits that minimize the loss of the fully labelled rows, with
  /// add-one smoothing.
  [[nodiscard]] std::vector<std::vector<double>> compute_prior_logits() const;

  /// Such as "task_1: HOF 1.29, NOT 0.81", for each term that has class weights.
  [[nodiscard]] std::vector<std::string> describe_class_weights() const;

 private:
  struct Term {
    std::size_t index;  ///< Within its group.
    std::size_t group;
    std::vector<std::size_t> tasks;
    std::map<Combination, double> class_row_counts;  ///< Empty without class weights.
    double balanced_count = 0;                       ///< The mean of `class_row_counts`.
  };

  [[nodiscard]] labels::LabelIds get_term_labels(const Term& term, std::size_t row) const;
  void count_classes(Term& term) const;
  [[nodiscard]] double compute_class_weight(const Term& term,
                                            const labels::LabelIds& label_ids) const;
  void set_teacher_targets(TrainingBatch& batch, std::span<const std::size_t> rows) const;

  const data::TrainingSet& set_;
  std::int64_t class_count_;
  double weight_power_;
  std::vector<float> row_weights_;
  std::vector<Term> terms_;
};

}  // namespace comity::training
