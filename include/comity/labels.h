#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace comity {

struct Label {
  std::string name;
  bool benign = false;

  bool operator==(const Label&) const = default;
};

/// A classification task, named after the label column that it was trained on.
struct Task {
  std::string name;
  std::vector<Label> labels;

  bool operator==(const Task&) const = default;
};

/// A valid joint assignment for a group: for each of `Group::tasks`, an index into its labels.
using Combination = std::vector<int>;

/// Tasks that are predicted jointly, so that their labels are consistent with the hierarchy.
struct Group {
  std::vector<std::size_t> tasks;  ///< Indices into `LabelScheme::tasks`, top tier first.
  std::vector<Combination> combinations;

  bool operator==(const Group&) const = default;
};

/// A model's output space. Each task is in exactly one group, and groups are independent.
struct LabelScheme {
  std::vector<Task> tasks;
  std::vector<Group> groups;

  bool operator==(const LabelScheme&) const = default;
};

/// The byte range [`begin`, `end`) of a post's original text.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::string_view get_text(std::string_view post) const {
    return post.substr(begin, end - begin);
  }

  bool operator==(const Span&) const = default;
};

/// The passage and the words that contribute most to a post's score.
struct Explanation {
  static constexpr std::size_t kMaxWords = 5;

  struct Word {
    Span span;
    float effect = 0;  ///< The decrease in the log-odds of harm when the word is removed.
  };

  Span passage;             ///< All of a short post, or the highest-scoring part of a long one.
  std::vector<Word> words;  ///< Within `passage`, by descending `effect`.
};

/// What a policy does with a post, in ascending order of severity.
enum class Action { kAllow, kReview, kRemove };

constexpr std::array<std::string_view, 3> get_enum_names(Action /*any*/) {
  return {"allow", "review", "remove"};
}

/// A policy's result for one post.
struct Decision {
  Action action = Action::kAllow;
  /// The rules that require `action`: `block_terms:TERM` for each blocked term, then the keys of
  /// the thresholds that were reached, such as `score` or `threat`. Empty for `kAllow`.
  std::vector<std::string> reasons;

  bool operator==(const Decision&) const = default;
};

/// Selects a policy's thresholds for a post. An empty field is unknown.
struct PostContext {
  std::string language;  ///< A BCP 47 tag, such as `de` or `pt-BR`.
  std::string community;
};

/// A model's output for one post. Tasks and labels are in the order of its `LabelScheme`.
struct Prediction {
  bool flagged = false;     ///< Whether `score` is at least the threshold.
  float score = 0;          ///< The probability that the post is harmful; the maximum over groups.
  std::vector<int> labels;  ///< For each task, an index into its labels.
  std::vector<std::vector<float>> scores;  ///< For each task, the probability of each label.
  bool empty = false;                      ///< The post is blank, so the model was not run.
  int window_count = 1;                    ///< The number of distinct windows that were scored.
  int worst_window_index = 0;              ///< The window that determined `score`, from 0.
  Span worst_span;                         ///< That window's range.
  std::optional<Explanation> explanation;  ///< Set only by `Classifier::explain`.
  std::optional<Decision> decision;        ///< Set only by a `Policy`.
};

}  // namespace comity
