#include "api/sampling/similarity_index.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "base/hash.h"
#include "base/parallel.h"
#include "labels/spelling.h"
#include "text/utf8.h"

namespace comity::api {
namespace {

constexpr std::uint32_t kHashedFeatureCount = 1U << 18U;

/// The distinct hashed 4-grams of `post`. Never empty, since the post is padded.
std::vector<std::uint32_t> extract_character_ngrams(std::string_view post) {
  constexpr std::size_t kMaxByteCount = 1000;
  constexpr std::size_t kNgramLength = 4;
  text::Chars characters = text::from_utf8(' ' + labels::fold_case(post.substr(0, kMaxByteCount)));
  characters.resize(std::max(characters.size() + 1, kNgramLength), U' ');
  std::vector<std::uint32_t> features(characters.size() - kNgramLength + 1);
  for (std::size_t start = 0; start < features.size(); ++start) {
    std::uint64_t hash = 0;
    for (std::size_t offset = 0; offset < kNgramLength; ++offset)
      hash = combine_hash(hash, characters[start + offset]);
    features[start] = static_cast<std::uint32_t>(hash % kHashedFeatureCount);
  }
  std::ranges::sort(features);
  return {features.begin(), std::ranges::unique(features).begin()};
}

}  // namespace

SimilarityIndex::SimilarityIndex(std::span<const std::string_view> texts)
    : post_features_(texts.size()), postings_(kHashedFeatureCount) {
  constexpr std::size_t kChunkSize = 256;
  parallel_for(
      texts.size(),
      [&](std::size_t index) { post_features_[index] = extract_character_ngrams(texts[index]); },
      kChunkSize);
  for (std::uint32_t index = 0; index < texts.size(); ++index) {
    for (const std::uint32_t feature : post_features_[index]) postings_[feature].push_back(index);
  }
  inverse_norms_.reserve(texts.size());
  for (const std::vector<std::uint32_t>& features : post_features_)
    inverse_norms_.push_back(1 / std::sqrt(static_cast<float>(features.size())));
}

std::vector<float> SimilarityIndex::compute_similarities(std::size_t index) const {
  std::vector<float> similarities(post_features_.size());
  const float weight = inverse_norms_[index];
  for (const std::uint32_t feature : post_features_[index]) {
    for (const std::uint32_t other : postings_[feature]) similarities[other] += weight;
  }
  for (std::size_t other = 0; other < similarities.size(); ++other)
    similarities[other] = std::min(1.0F, similarities[other] * inverse_norms_[other]);
  return similarities;
}

}  // namespace comity::api
