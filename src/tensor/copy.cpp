#include "tensor/copy.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include <hwy/base.h>

namespace comity {
namespace {

template <class Source>
Tensor convert_elements(const Tensor& tensor) {
  Tensor result = Tensor::empty(tensor.sizes());
  const auto* source = static_cast<const Source*>(tensor.storage().data);
  std::ranges::transform(source, source + tensor.numel(), result.data_ptr<float>(),
                         [](Source value) { return hwy::ConvertScalarTo<float>(value); });
  return result;
}

}  // namespace

Tensor convert_to_float32(const Tensor& tensor) {
  switch (tensor.dtype()) {
    case DType::kFloat32:
      return tensor;
    case DType::kFloat64:
      return convert_elements<double>(tensor);
    case DType::kFloat16:
      return convert_elements<hwy::float16_t>(tensor);
    case DType::kBfloat16:
      return convert_elements<hwy::bfloat16_t>(tensor);
    default:
      throw std::logic_error("convert_to_float32 requires a floating-point tensor.");
  }
}

Tensor convert_to_float16_if_exact(const Tensor& tensor) {
  constexpr float kMaxFloat16 = 65'504;
  if (tensor.dtype() != DType::kFloat32) return tensor;
  Tensor result = Tensor::empty(tensor.sizes(), DType::kFloat16);
  auto* output = static_cast<hwy::float16_t*>(result.storage().data);
  for (const float value : tensor.values<float>()) {
    if (std::abs(value) > kMaxFloat16) return tensor;
    *output = hwy::F16FromF32(value);
    if (hwy::F32FromF16(*output++) != value) return tensor;
  }
  return result;
}

Tensor concatenate_rows(std::span<const Tensor> parts) {
  if (parts.size() == 1) return parts.front();
  Shape shape = parts.front().sizes();
  for (const Tensor& part : parts.subspan(1)) shape.front() += part.size(0);
  Tensor result = Tensor::empty(shape, parts.front().dtype());
  auto output = result.bytes().begin();
  for (const Tensor& part : parts) output = std::ranges::copy(part.bytes(), output).out;
  return result;
}

Tensor select_rows(const Tensor& tensor, std::span<const std::int64_t> indices) {
  Shape shape = tensor.sizes();
  shape.front() = std::ssize(indices);
  Tensor result = Tensor::empty(shape, tensor.dtype());
  const std::span<const std::byte> source = tensor.bytes();
  auto output = result.bytes().begin();
  for (const std::int64_t index : indices) {
    if (index < 0 || index >= tensor.size(0)) throw std::out_of_range("select_rows: invalid index");
    const std::size_t row_bytes = source.size() / tensor.size(0);
    output = std::ranges::copy(source.subspan(index * row_bytes, row_bytes), output).out;
  }
  return result;
}

Tensor copy_strided(const Tensor& storage, const Shape& shape,
                    std::span<const std::int64_t> strides, std::int64_t offset) {
  Tensor result = Tensor::empty(shape, storage.dtype());
  const std::size_t element_size = get_element_size(storage.dtype());
  const std::byte* source = storage.bytes().data();
  const std::span<std::byte> output = result.bytes();
  Shape index(shape.size());
  for (std::size_t start = 0; start < output.size(); start += element_size) {
    std::memcpy(&output[start], source + (offset * element_size), element_size);
    // Increments the multi-dimensional index, from its last dimension.
    for (std::size_t dimension = shape.size(); dimension-- > 0;) {
      if (++index[dimension] < shape[dimension]) {
        offset += strides[dimension];
        break;
      }
      offset -= (shape[dimension] - 1) * strides[dimension];
      index[dimension] = 0;
    }
  }
  return result;
}

}  // namespace comity
