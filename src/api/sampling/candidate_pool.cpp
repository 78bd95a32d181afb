#include "api/sampling/candidate_pool.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "api/sampling/similarity_index.h"

namespace comity::api {

CandidatePool::CandidatePool(std::size_t count, const Reporter& reporter)
    : count_(count), reporter_(reporter) {}

void CandidatePool::add_post(SampledPost post, std::uint64_t text_hash) {
  constexpr std::size_t kMinCapacity = 2000;
  if (post.uncertainty < min_uncertainty_ || !text_hashes_.insert(text_hash).second) return;
  candidates_.push_back({.post = std::move(post), .text_hash = text_hash});
  if (candidates_.size() == std::max(10 * count_, kMinCapacity)) reduce_candidates(2 * count_);
}

std::vector<SampledPost> CandidatePool::extract_selection() {
  reduce_candidates(std::min(count_, candidates_.size()));
  std::vector<SampledPost> posts;
  posts.reserve(candidates_.size());
  for (Candidate& candidate : candidates_) posts.push_back(std::move(candidate.post));
  return posts;
}

void CandidatePool::reduce_candidates(std::size_t kept_count) {
  constexpr float kSelectedGain = -1;
  // Ties are broken by the hash, so that they do not favour the start of the input.
  std::ranges::sort(candidates_, {}, &Candidate::text_hash);
  std::vector<std::string_view> texts;
  std::vector<float> uncertainties;
  texts.reserve(candidates_.size());
  uncertainties.reserve(candidates_.size());
  for (const Candidate& candidate : candidates_) {
    texts.emplace_back(candidate.post.text);
    uncertainties.push_back(candidate.post.uncertainty);
  }
  const SimilarityIndex similarity_index(texts);

  std::vector<float> gains = uncertainties;
  std::vector<Candidate> kept;
  text_hashes_.clear();
  while (kept.size() < kept_count) {
    reporter_.throw_if_cancelled();
    const std::size_t best = std::ranges::max_element(gains) - gains.begin();
    min_uncertainty_ = std::exchange(gains[best], kSelectedGain);
    text_hashes_.insert(candidates_[best].text_hash);
    kept.push_back(std::move(candidates_[best]));
    const std::vector<float> similarities = similarity_index.compute_similarities(best);
    for (std::size_t index = 0; index < gains.size(); ++index) {
      const float distance = 1 - similarities[index];
      gains[index] = std::min(gains[index], uncertainties[index] * distance * distance);
    }
  }
  candidates_ = std::move(kept);
}

}  // namespace comity::api
