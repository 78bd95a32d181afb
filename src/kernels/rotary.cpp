#include "kernels/rotary.h"

#include <cmath>

namespace comity::kernels {

Tensor make_rotary_table(std::int64_t position_count, std::int64_t head_size, double theta) {
  Tensor table = Tensor::empty({position_count, head_size});
  const std::int64_t angle_count = head_size / 2;
  for (std::int64_t i = 0; i < angle_count; ++i) {
    // In fp32, as in transformers: the rounding of an angle grows with the position.
    const float exponent = static_cast<float>(i) / static_cast<float>(angle_count);
    const float frequency = 1 / std::pow(static_cast<float>(theta), exponent);
    float* cosine = table.data_ptr<float>() + i;
    for (std::int64_t position = 0; position < position_count; ++position) {
      const float angle = static_cast<float>(position) * frequency;
      cosine[position * head_size] = std::cos(angle);
      cosine[(position * head_size) + angle_count] = std::sin(angle);
    }
  }
  return table;
}

}  // namespace comity::kernels
