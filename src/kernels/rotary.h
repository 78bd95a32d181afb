#pragma once

#include <cstdint>

#include "tensor/tensor.h"

namespace comity::kernels {

/// The rotary position embedding (RoPE), as native [position_count, head_size]: for each position,
/// `head_size` / 2 cosines and then as many sines. Angle i rotates the elements i and
/// i + `head_size` / 2 of a query or key. `head_size` is even.
Tensor make_rotary_table(std::int64_t position_count, std::int64_t head_size, double theta);

}  // namespace comity::kernels
