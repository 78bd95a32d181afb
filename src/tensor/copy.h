#pragma once

#include <cstdint>
#include <span>

#include "tensor/tensor.h"

// Conversions and rearrangements of CPU tensors. The results are native tensors.

namespace comity {

/// `tensor` itself if it is fp32, and otherwise a converted copy. Requires a floating-point type.
Tensor convert_to_float32(const Tensor& tensor);

/// An fp16 copy if `tensor` is fp32 and fp16 represents every element exactly, and otherwise
/// `tensor` itself.
Tensor convert_to_float16_if_exact(const Tensor& tensor);

/// Concatenates along the first dimension. A single part is returned without a copy.
Tensor concatenate_rows(std::span<const Tensor> parts);

/// The given indices of the first dimension. Throws `std::out_of_range` for an invalid index.
Tensor select_rows(const Tensor& tensor, std::span<const std::int64_t> indices);

/// A contiguous copy of the view that `at::as_strided` describes, which must lie within `storage`.
Tensor copy_strided(const Tensor& storage, const Shape& shape,
                    std::span<const std::int64_t> strides, std::int64_t offset);

}  // namespace comity
