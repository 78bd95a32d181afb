#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace comity::api {

/// Cosine similarities between posts, as binary vectors of character 4-grams. Case is ignored, and
/// only the first 1,000 bytes of a post count. There are no IDF weights, since with them many
/// copies of a post that differ in a random suffix would be dissimilar.
class SimilarityIndex {
 public:
  explicit SimilarityIndex(std::span<const std::string_view> texts);

  /// The similarity of the post at `index` to every post, from 0 to 1.
  [[nodiscard]] std::vector<float> compute_similarities(std::size_t index) const;

 private:
  std::vector<std::vector<std::uint32_t>> post_features_;  ///< Indices into `postings_`.
  std::vector<std::vector<std::uint32_t>> postings_;       ///< For each feature, its posts.
  std::vector<float> inverse_norms_;                       ///< For each post.
};

}  // namespace comity::api
