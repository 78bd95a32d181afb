#include "comity/policy.h"

#include <cstddef>
#include <format>
#include <utility>

#include "base/files.h"
#include "base/parallel.h"
#include "comity/error.h"
#include "model/policy/rules.h"

namespace comity {
namespace {

std::vector<Prediction> score_with_policy(const Policy& policy,
                                          decltype(&Classifier::classify) method,
                                          std::span<const std::string> posts,
                                          std::span<const PostContext> contexts) {
  if (!contexts.empty() && contexts.size() != posts.size()) {
    throw InputError(std::format("`contexts` has {} elements for {} posts. Pass one each, or none.",
                                 contexts.size(), posts.size()));
  }
  constexpr std::size_t kChunkSize = 16;
  const model::PolicyRules& rules = policy.get_rules();
  std::vector<model::MaskedPost> masked_posts(posts.size());
  std::vector<std::string> texts(posts.size());
  parallel_for(
      posts.size(),
      [&](std::size_t i) {
        masked_posts[i] = rules.mask_post(posts[i]);
        texts[i] = masked_posts[i].get_text();
      },
      kChunkSize);
  std::vector<Prediction> predictions = (policy.get_classifier().*method)(texts);
  const PostContext no_context;
  parallel_for(
      posts.size(),
      [&](std::size_t i) {
        rules.complete_prediction(posts[i], masked_posts[i],
                                  contexts.empty() ? no_context : contexts[i], predictions[i]);
      },
      kChunkSize);
  return predictions;
}

}  // namespace

Policy::Policy(Classifier classifier, std::shared_ptr<const model::PolicyRules> rules)
    : classifier_(std::move(classifier)), rules_(std::move(rules)) {}

Policy Policy::load(const Classifier& classifier, const std::filesystem::path& file) {
  return parse(classifier, read_file(file), file.string());
}

Policy Policy::parse(const Classifier& classifier, std::string_view toml,
                     const std::string& source_name) {
  constexpr std::size_t kMaxPolicyBytes = 16'000'000;
  if (toml.size() > kMaxPolicyBytes) {
    throw InputError(std::format("{} has {} bytes, and the limit for a policy is {}.", source_name,
                                 toml.size(), kMaxPolicyBytes));
  }
  return {classifier, std::make_shared<const model::PolicyRules>(
                          model::parse_policy_rules(toml, source_name, classifier))};
}

Policy Policy::from_threshold(const Classifier& classifier, double threshold) {
  const auto rules = std::make_shared<model::PolicyRules>();
  rules->thresholds.push_back({.key = "score", .review = threshold});
  return {classifier.with_threshold(threshold), rules};
}

std::optional<Policy> Policy::from_options(const Classifier& classifier,
                                           const PolicyOptions& options) {
  if (options.threshold && !options.file.empty()) {
    throw InputError(std::format("--threshold {} cannot be combined with --policy {}.",
                                 *options.threshold, options.file.string()));
  }
  if (options.threshold) return from_threshold(classifier, *options.threshold);
  if (!options.file.empty()) return load(classifier, options.file);
  return std::nullopt;
}

std::vector<Prediction> Policy::classify(std::span<const std::string> posts,
                                         std::span<const PostContext> contexts) const {
  return score_with_policy(*this, &Classifier::classify, posts, contexts);
}

std::vector<Prediction> Policy::explain(std::span<const std::string> posts,
                                        std::span<const PostContext> contexts) const {
  return score_with_policy(*this, &Classifier::explain, posts, contexts);
}

}  // namespace comity
