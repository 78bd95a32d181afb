#pragma once

#include <cstdint>
#include <functional>

#include "nn/network.h"
#include "tensor/checkpoint/weights.h"

// A network to and from the tensors of a Hugging Face checkpoint. A tensor that is missing or has
// the wrong shape is an `InputError`; tensors of other heads are ignored.

namespace comity::nn {

/// The number of logits of the checkpoint's classification head, or 0 if it has none.
std::int64_t count_classifier_outputs(const Config& config, const checkpoint::Weights& weights);

/// Takes every tensor from the checkpoint.
Network load_classifier(const Config& config, const checkpoint::Weights& weights);

/// As `load_classifier`, but word embeddings that are stored in fp16 stay mapped in that type, so
/// that only the rows in use take memory. Only the native backend accepts them.
Network load_classifier_for_inference(const Config& config, const checkpoint::Weights& weights);

/// Draws a native tensor from a normal distribution with mean 0.
using NormalInitializer = std::function<Tensor(const Shape& shape, double stddev)>;

/// Takes the encoder, and the pooler if there is one. The rest of the head is drawn from
/// `initializer`.
Network load_encoder(const Config& config, const checkpoint::Weights& weights, std::int64_t outputs,
                     const NormalInitializer& initializer);

/// Native tensors, under the names that `AutoModelForSequenceClassification` expects.
checkpoint::TensorMap make_state_dict(Network network);

}  // namespace comity::nn
