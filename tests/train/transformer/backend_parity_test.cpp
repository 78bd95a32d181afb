// The native operators against LibTorch's, through the one forward pass.

#include <gtest/gtest.h>

#include "nn/inference_session.h"
#include "torch_backend/device_session.h"
#include "train/transformer/random_network.h"

namespace comity::training {
namespace {

TEST(NativeInference, GivesTheLogitsOfTraining) {
  const TrainingBatch batch = make_random_batch(7, 9, 1);
  for (const std::string_view model_type :
       {"bert", "distilbert", "roberta", "albert", "modernbert"}) {
    for (const Head head : kHeads) {
      const Network network = make_random_network({.head_size = 9, .model_type = model_type}, head);
      const Tensor logits = InferenceSession(network, {}, {}).compute_logits(batch.inputs).get();
      EXPECT_LT(compute_relative_error(to_torch(logits),
                                       compute_logits_and_gradients(network, batch).front()),
                1e-5);
    }
  }
}

TEST(NativeInference, GivesTheSameBitsInAnyBatch) {
  const Batch batch = make_random_batch(7, 30, 1).inputs;
  const Batch first{.ids = {batch.ids.begin(), batch.ids.begin() + batch.offsets[1]},
                    .offsets = {0, batch.offsets[1]}};
  for (const Head head : kHeads) {
    const InferenceSession session(make_random_network({}, head), {}, {});
    EXPECT_TRUE(to_torch(session.compute_logits(first).get())
                    .equal(to_torch(session.compute_logits(batch).get().slice_rows(0, 1))));
  }
}

TEST(DeviceSession, RemovesItsPaddingFromTheLogits) {
  const Batch batch = make_random_batch(7, 9, 1).inputs;
  const Network network = make_random_network({}, Head::kStandard);
  const Tensor actual = torch_backend::make_forward_function(network, {})(batch).get();
  const Tensor expected = InferenceSession(network, {}, {}).compute_logits(batch).get();
  ASSERT_EQ(actual.sizes(), expected.sizes());
  EXPECT_LT(compute_relative_error(to_torch(actual), to_torch(expected)), 1e-5);
}

TEST(PadBatch, ChangesNoLogitAndNoGradient) {
  for (const Head head : kHeads) {
    const Network network = make_random_network({}, head);
    const TrainingBatch batch = make_random_batch(7, 9, 1);
    EXPECT_LT(compute_max_relative_error(compute_logits_and_gradients(network, pad_batch(batch)),
                                         compute_logits_and_gradients(network, batch)),
              1e-4);
  }
}

}  // namespace
}  // namespace comity::training
