#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <span>

namespace comity {

/// Replaces `logits`, which must not be empty, with probabilities, and returns their log-sum-exp.
template <std::floating_point Value>
double apply_softmax(std::span<Value> logits) {
  const Value max_logit = std::ranges::max(logits);
  double sum = 0;
  for (Value& logit : logits) sum += logit = std::exp(logit - max_logit);
  for (Value& probability : logits) probability /= sum;
  return max_logit + std::log(sum);
}

}  // namespace comity
