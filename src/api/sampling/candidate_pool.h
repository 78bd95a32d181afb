#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_set>
#include <vector>

#include "comity/reporter.h"
#include "comity/sampling.h"

namespace comity::api {

/// Selects uncertain and mutually dissimilar posts from a stream, in bounded memory.
///
/// The selection is greedy, like maximal marginal relevance. A post's gain is its uncertainty times
/// the square of one minus its highest similarity to a selected post. When the pool is full, the
/// same selection reduces it to twice the requested count, so that many variants of one post cannot
/// displace the others.
class CandidatePool {
 public:
  /// `reporter` is used for cancellation, and must outlive this object.
  CandidatePool(std::size_t count, const Reporter& reporter);

  /// Ignores the post if one with the same `text_hash` is in the pool.
  void add_post(SampledPost post, std::uint64_t text_hash);

  /// At most `count` posts, in selection order. Call it once, after the last `add_post`.
  std::vector<SampledPost> extract_selection();

 private:
  struct Candidate {
    SampledPost post;
    std::uint64_t text_hash = 0;
  };

  /// Keeps the first `kept_count` posts of the greedy selection, in its order.
  void reduce_candidates(std::size_t kept_count);

  std::size_t count_;
  const Reporter& reporter_;
  std::vector<Candidate> candidates_;
  std::unordered_set<std::uint64_t> text_hashes_;  ///< Of `candidates_`.
  /// The gain of the last post that a reduction kept. A post's gain is at most its uncertainty.
  float min_uncertainty_ = 0;
};

}  // namespace comity::api
