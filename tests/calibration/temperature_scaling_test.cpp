#include "calibration/temperature_scaling.h"

#include <random>

#include <gmock/gmock.h>

#include "base/softmax.h"

namespace comity::calibration {
namespace {

/// Rows whose target is `softmax(log_probabilities / temperature + biases)`, so that `expected` is
/// the best fit.
std::vector<ScalingRow> make_scaling_rows(std::size_t row_count,
                                          const labels::GroupCalibration& expected) {
  std::mt19937 generator(1);
  std::normal_distribution<float> normal(0, 3);
  std::vector<ScalingRow> rows(row_count, {.is_distribution = true});
  for (ScalingRow& row : rows) {
    std::vector<double> logits = expected.biases;
    for (double& logit : logits)
      logit += row.log_probabilities.emplace_back(normal(generator)) / expected.temperature;
    apply_softmax<double>(logits);
    row.weights.assign(logits.begin(), logits.end());
  }
  return rows;
}

TEST(TemperatureScaling, RecoversTheTemperatureAndBiases) {
  const auto fitted = fit_temperature_scaling(make_scaling_rows(5000, {2.5, {1, -0.25, -0.75}}), 3);
  EXPECT_NEAR(fitted.calibration.temperature, 2.5, 0.005);
  EXPECT_THAT(fitted.calibration.biases,
              ::testing::Pointwise(::testing::DoubleNear(0.005), {1.0, -0.25, -0.75}));
}

TEST(TemperatureScaling, FitsTheLargestAllowedClassCount) {
  constexpr std::size_t kClassCount = 5000;
  const auto rows = make_scaling_rows(100, {2, std::vector<double>(kClassCount)});
  EXPECT_NEAR(fit_temperature_scaling(rows, kClassCount).calibration.temperature, 2, 0.02);
}

TEST(TemperatureScaling, NeverInvertsAModel) {
  const auto fitted = fit_temperature_scaling(make_scaling_rows(2000, {-1, {0, 0}}), 2);
  EXPECT_DOUBLE_EQ(fitted.calibration.temperature, 50);
  EXPECT_NEAR(fitted.calibration.biases[0], fitted.calibration.biases[1], 0.15);
}

TEST(TemperatureScaling, WithoutRowsIsTheIdentity) {
  const auto fitted = fit_temperature_scaling({}, 2);
  EXPECT_EQ(fitted.calibration.temperature, 1);
  EXPECT_THAT(fitted.calibration.biases, ::testing::ElementsAre(0, 0));
}

}  // namespace
}  // namespace comity::calibration
