#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/softmax.h"
#include "model/ngram/ngrams.h"
#include "text/cleaning.h"

namespace comity::model {
namespace {

/// Few training posts are longer, and in a longer text normalization dilutes the harmful words.
constexpr std::size_t kWindowCharacters = 600;

constexpr std::size_t kLaneCount = 8;

/// Adds `kLaneCount` columns of `rows` to `sums`. Integer sums do not depend on the order.
void accumulate_columns(const std::int16_t* first_column, std::size_t row_stride,
                        std::span<const std::uint32_t> rows, double* sums) {
  constexpr std::size_t kMaxRowsWithoutOverflow = 1U << 15U;
  for (; !rows.empty(); rows = rows.subspan(std::min(kMaxRowsWithoutOverflow, rows.size()))) {
    std::array<std::int32_t, kLaneCount> lanes{};
    for (const std::uint32_t row : rows.first(std::min(kMaxRowsWithoutOverflow, rows.size()))) {
      for (std::size_t lane = 0; lane < kLaneCount; ++lane)
        lanes[lane] += first_column[(row * row_stride) + lane];
    }
    for (std::size_t lane = 0; lane < kLaneCount; ++lane) sums[lane] += lanes[lane];
  }
}

class NgramScorer : public Scorer {
 public:
  NgramScorer(NgramModel ngram_model, const LabelScheme& scheme)
      : model_(std::move(ngram_model)), cleaner_(model_.cleaning, make_lexicon(model_.words)) {
    for (const Group& group : scheme.groups)
      combination_counts_.push_back(group.combinations.size());
    // Padding for the last row's vector loads.
    model_.table.resize(model_.table.size() + kLaneCount);
  }

  [[nodiscard]] std::vector<labels::Scores> score_texts(
      std::span<const std::string_view> posts) const override {
    std::vector<labels::Scores> scores(posts.size());
    parallel_for(posts.size(), [&](std::size_t i) { scores[i] = score_text(posts[i]); }, 16);
    return scores;
  }

  [[nodiscard]] Segmentation get_segmentation() const override {
    return make_segmentation(cleaner_, model_.long_posts);
  }

  [[nodiscard]] bool fits_in_window(std::string_view post) const override {
    // Obfuscation can make a post many times longer than its cleaned text.
    constexpr std::size_t kMaxObfuscatedBytes = 100 * kWindowCharacters;
    return post.size() <= kWindowCharacters ||
           (post.size() <= kMaxObfuscatedBytes &&
            cleaner_.clean_characters(post).size() <= kWindowCharacters);
  }

  [[nodiscard]] nlohmann::ordered_json save_to_directory(
      const std::filesystem::path& directory) const override {
    return save_ngram_model(copy_model(), directory);
  }

  [[nodiscard]] NgramModel copy_model() const {
    NgramModel unpadded = model_;
    unpadded.table.resize(unpadded.table.size() - kLaneCount);
    return unpadded;
  }

 private:
  [[nodiscard]] labels::Scores score_text(std::string_view post) const {
    thread_local PerNgramKind<Key> keys;
    extract_keys(cleaner_.clean_characters(post), keys);
    std::vector<double> logits(model_.biases.begin(), model_.biases.end());
    const std::size_t row_stride = logits.size() + 1;
    std::vector<double> sums;
    for (std::vector<Key>& rows : keys) {
      convert_keys_to_ids(model_.index, rows);
      if (rows.empty()) continue;
      sums.assign(row_stride + kLaneCount, 0);
      for (std::size_t column = 0; column < row_stride; column += kLaneCount) {
        accumulate_columns(&model_.table[column], row_stride, rows, &sums[column]);
      }
      const double scale = model_.weight_scale / std::sqrt(sums[0]);
      for (std::size_t i = 0; i < logits.size(); ++i) logits[i] += scale * sums[i + 1];
    }
    labels::Scores scores;
    std::span<double> remaining = logits;
    for (const std::size_t combination_count : combination_counts_) {
      const std::span<double> group = remaining.first(combination_count);
      apply_softmax(group);
      scores.groups.emplace_back(group.begin(), group.end());
      remaining = remaining.subspan(combination_count);
    }
    return scores;
  }

  NgramModel model_;
  text::Cleaner cleaner_;
  std::vector<std::size_t> combination_counts_;  ///< One per group.
};

}  // namespace

std::size_t count_combinations(const LabelScheme& scheme) {
  std::size_t count = 0;
  for (const Group& group : scheme.groups) count += group.combinations.size();
  return count;
}

std::shared_ptr<const Scorer> make_scorer(NgramModel ngram_model, const LabelScheme& scheme) {
  return std::make_shared<NgramScorer>(std::move(ngram_model), scheme);
}

NgramModel copy_ngram_model(const Scorer& scorer) {
  return dynamic_cast<const NgramScorer&>(scorer).copy_model();
}

}  // namespace comity::model
