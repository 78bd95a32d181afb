#include "nn/device_config.h"

#include <algorithm>
#include <atomic>
#include <format>

#include "comity/error.h"
#include "nn/gpu_backend.h"

namespace comity::nn {
namespace {

using kernels::ComputeType;

/// A CUDA error can leave the process's context unusable, and later models would only repeat it.
std::atomic<bool> has_gpu_failed = false;

bool needs_gpu(const Hardware& hardware) {
  return hardware.device == Device::kCuda || hardware.precision == Precision::kBf16;
}

bool needs_cpu(const Hardware& hardware) {
  return hardware.device == Device::kCpu || hardware.precision == Precision::kInt8;
}

bool is_supported_on_gpu(const Config& config) {
  if (config.architecture.is_pre_norm) return false;
  const std::int64_t head_size = config.hidden_size / config.head_count;
  for (const std::int64_t width : {head_size, config.embedding_size, config.intermediate_size}) {
    if (width % kGpuWidthMultiple != 0) return false;
  }
  return head_size <= kGpuMaxHeadSize &&
         std::max(config.hidden_size, config.embedding_size) <= kGpuMaxNormWidth;
}

}  // namespace

void check_hardware(const Hardware& hardware) {
  if (!needs_gpu(hardware)) return;
  if (needs_cpu(hardware)) {
    throw InputError(
        "--precision conflicts with --device: int8 runs only on a CPU, and bf16 only on a GPU. "
        "Omit --precision.");
  }
  const auto gpu = find_gpu();
  if (!gpu) {
    throw InputError(
        std::format("{} needs a GPU, and no supported GPU is available. Requirements: a CUDA "
                    "build, an NVIDIA T4 or newer, and driver version 580 or later.",
                    hardware.device == Device::kCuda ? "--device cuda" : "--precision bf16"));
  }
  if (hardware.precision == Precision::kBf16 && !gpu->has_bfloat16) {
    throw InputError(
        "--precision bf16 requires compute capability 8.0 or later. Omit --precision.");
  }
}

DeviceConfig select_device(const Hardware& hardware, const Config& config,
                           ComputeType cpu_compute_type) {
  check_hardware(hardware);
  if (needs_gpu(hardware) && config.architecture.is_pre_norm) {
    throw InputError(
        std::format("The GPU kernels do not support the model_type '{}'. Pass --device cpu, "
                    "without --precision bf16.",
                    config.architecture.model_type));
  }
  if (needs_gpu(hardware) && !is_supported_on_gpu(config)) {
    throw InputError(std::format(
        "The GPU kernels do not support hidden size {}, head size {}, embedding size {} and "
        "intermediate size {}: they require multiples of {}, a head size of at most {}, and hidden "
        "and embedding sizes of at most {}. Add --device cpu.",
        config.hidden_size, config.hidden_size / config.head_count, config.embedding_size,
        config.intermediate_size, kGpuWidthMultiple, kGpuMaxHeadSize, kGpuMaxNormWidth));
  }
  const bool is_fp32 = hardware.precision == Precision::kFp32;
  const bool may_use_gpu = needs_gpu(hardware) ||
                           (!needs_cpu(hardware) && is_supported_on_gpu(config) && !has_gpu_failed);
  if (const auto gpu = may_use_gpu ? find_gpu() : std::nullopt) {
    return {gpu->device,
            gpu->has_bfloat16 && !is_fp32 ? ComputeType::kBfloat16 : ComputeType::kFloat};
  }
  if (hardware.precision == Precision::kInt8) return {{}, ComputeType::kInt8};
  return {{}, is_fp32 ? ComputeType::kFloat : cpu_compute_type};
}

DeviceConfig fall_back_to_cpu(const Hardware& hardware, const Config& config,
                              ComputeType cpu_compute_type, std::string_view reason,
                              const Reporter& reporter) {
  const std::string failure = std::format("The GPU failed its self-check ({}).", reason);
  if (needs_gpu(hardware)) throw Error(failure + " Omit --precision bf16 to run on the CPU.");
  has_gpu_failed = true;
  reporter.warn(failure + " Using the CPU instead.");
  return select_device({Device::kCpu, hardware.precision}, config, cpu_compute_type);
}

bool needs_gpu_backend([[maybe_unused]] const Hardware& hardware) {
#ifdef COMITY_WITH_CUDA
  return registered_gpu_backend == nullptr && !needs_cpu(hardware);
#else
  return false;
#endif
}

}  // namespace comity::nn
