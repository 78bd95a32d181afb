// Fuzzes a policy file. A policy that loads must mask a post and select an action for it.

#include "comity/policy.h"

#include <string>

#include "fuzz/file_bundle.h"
#include "fuzz/target.h"
#include "model/model.h"
#include "model/policy/rules.h"
#include "support/schemes.h"

void comity::fuzzing::try_input(std::string_view input) {
  static const Classifier classifier =
      model::make_classifier({.scheme = testing::make_binary_scheme()});
  FileBundle bundle = unpack_bundle(input);
  const Policy policy = Policy::parse(classifier, bundle["policy"]);
  const std::string& post = bundle["post"];
  const model::MaskedPost masked_post = policy.get_rules().mask_post(post);
  check(masked_post.get_text().size() <= post.size(), "Masking does not lengthen a post.");

  Prediction prediction = labels::make_prediction(classifier.get_scheme(),
                                                  {.groups = {{0.4F, 0.6F}, {0.8F, 0.2F}}}, {});
  prediction.worst_span = {.begin = 0, .end = masked_post.get_text().size()};
  policy.get_rules().complete_prediction(
      post, masked_post, {.language = bundle["language"], .community = bundle["community"]},
      prediction);
  const Span span = prediction.worst_span;
  check(span.begin <= span.end && span.end <= post.size(), "Spans lie within the post.");
  const Decision decision = prediction.decision.value_or(Decision());
  check(decision.reasons.empty() == (decision.action == Action::kAllow),
        "Every action except allow has a reason.");
}
