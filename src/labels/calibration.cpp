#include "labels/calibration.h"

#include <algorithm>
#include <cmath>

#include "base/json.h"
#include "base/softmax.h"

namespace comity::labels {

double compute_clamped_log(float probability) { return std::log(std::max(probability, 1e-20F)); }

void apply_calibration(const Calibration& calibration, Scores& scores) {
  thread_local std::vector<double> logits;
  for (std::size_t g = 0; g < calibration.size(); ++g) {
    std::vector<float>& probabilities = scores.groups[g];
    logits = calibration[g].biases;
    for (std::size_t c = 0; c < logits.size(); ++c) {
      logits[c] += compute_clamped_log(probabilities[c]) / calibration[g].temperature;
    }
    apply_softmax<double>(logits);
    std::ranges::copy(logits, probabilities.begin());
  }
}

Json calibration_to_json(const Calibration& calibration) {
  Json json = Json::array();
  for (const GroupCalibration& group : calibration) {
    json.push_back({{"temperature", group.temperature}, {"biases", group.biases}});
  }
  return json;
}

Calibration calibration_from_json(const Json& json, const LabelScheme& scheme) {
  Calibration calibration;
  for (const Json& group : json)
    calibration.push_back({group.at("temperature"), group.at("biases")});
  const auto matches_group = [](const GroupCalibration& fitted, const Group& group) {
    return fitted.temperature >= 1e-6 && fitted.biases.size() == group.combinations.size();
  };
  if (!calibration.empty() && !std::ranges::equal(calibration, scheme.groups, matches_group)) {
    throw CorruptFileError("'calibration' does not match 'labels'");
  }
  return calibration;
}

}  // namespace comity::labels
