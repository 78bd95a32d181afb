#include "nn/probabilities.h"

#include "base/softmax.h"

namespace comity::nn {

std::vector<float> compute_probabilities(std::span<const float> logits) {
  std::vector<float> probabilities(logits.size() == 1 ? 1 : 0, 0.0F);
  probabilities.insert(probabilities.end(), logits.begin(), logits.end());
  apply_softmax<float>(probabilities);
  return probabilities;
}

}  // namespace comity::nn
