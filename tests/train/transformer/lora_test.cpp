#include "torch_backend/lora.h"

#include <gtest/gtest.h>

#include "train/transformer/random_network.h"

namespace comity::training {
namespace {

Tensor compute_native_logits(const Network& network, const TrainingBatch& batch) {
  return forward(network, make_batch_tensors(batch.inputs, network.config));
}

TEST(Lora, NewAdaptersLeaveTheLogitsUnchanged) {
  const Network network = make_random_network({}, Head::kStandard);
  Network adapted = network;
  add_adapters(adapted, {.rank = 4, .alpha = 32}, torch_backend::make_normal_initializer(1));
  const TrainingBatch batch = make_random_batch(5, 20, 1);
  EXPECT_LT(compute_relative_error(compute_logits_and_gradients(adapted, batch).front(),
                                   to_torch(compute_native_logits(network, batch))),
            1e-5);
}

TEST(Lora, MergedNetworkHasTheTrainingLogitsForEveryHead) {
  const TrainingBatch batch = make_random_batch(9, 40, 1);
  for (const std::string_view model_type :
       {"bert", "distilbert", "roberta", "albert", "modernbert"}) {
    for (const Head head : kHeads) {
      const Network base = make_random_network({.model_type = model_type}, head);
      const Network adapted = add_random_adapters(base);
      const at::Tensor expected = compute_logits_and_gradients(adapted, batch).front();
      const Network merged = make_native(torch_backend::merge_adapters(adapted));
      EXPECT_LT(compute_relative_error(to_torch(compute_native_logits(merged, batch)), expected),
                1e-5);
      EXPECT_GT(compute_relative_error(to_torch(compute_native_logits(base, batch)), expected),
                1e-4);
    }
  }
}

TEST(Lora, OnlyAdaptersAndTheHeadChangeAndHaveOptimizerState) {
  Network initial = add_random_adapters(make_random_network({}, Head::kMean), {.first = 3});
  const at::Tensor embeddings = to_torch(initial.word_embeddings).clone();
  const TrainingBatch batch = make_random_batch(8, 20, 1, 1e-2);
  TrainingEngine engine(initial, batch.inputs.ids, GroupedSoftmax({kClassCount}),
                        {.weight_decay = 0.5});
  engine.run_step(batch).get();

  // Two matrices for each of four linear layers in two encoder layers; a weight and a bias.
  EXPECT_EQ(engine.get_first_moments().size(), (2U * 4 * 2) + 2);
  Network trained = engine.get_network();
  EXPECT_TRUE(to_torch(trained.word_embeddings).equal(embeddings));
  const std::vector<Parameter> before = list_parameters(initial);
  const std::vector<Parameter> after = list_parameters(trained);
  for (std::size_t i = 0; i < before.size(); ++i) {
    EXPECT_EQ(to_torch(*after[i].tensor).equal(to_torch(*before[i].tensor)),
              before[i].part == Parameter::Part::kEncoder)
        << before[i].names.front();
  }
}

}  // namespace
}  // namespace comity::training
