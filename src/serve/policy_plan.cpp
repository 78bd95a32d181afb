#include "serve/policy_plan.h"

#include <format>
#include <string>
#include <utility>

#include "base/named_enum.h"
#include "model/policy/rules.h"

namespace comity::serve {

void apply_policy(const Policy& policy, RequestPlan& plan, ServerMonitor& monitor) {
  const model::PolicyRules& rules = policy.get_rules();
  std::vector<std::string> posts = std::exchange(plan.posts, {});
  std::vector<model::MaskedPost> masked_posts;
  masked_posts.reserve(posts.size());
  for (const std::string& post : posts)
    plan.posts.push_back(masked_posts.emplace_back(rules.mask_post(post)).get_text());
  plan.contexts.resize(posts.size());
  plan.make_response = [&rules, &monitor, posts = std::move(posts),
                        masked_posts = std::move(masked_posts), contexts = std::move(plan.contexts),
                        make_response = std::move(plan.make_response)](
                           std::span<const Prediction> masked_predictions) {
    std::vector predictions(std::from_range, masked_predictions);
    for (std::size_t i = 0; i < predictions.size(); ++i) {
      rules.complete_prediction(posts[i], masked_posts[i], contexts[i], predictions[i]);
      if (const auto& decision = predictions[i].decision) monitor.record_action(decision->action);
    }
    return make_response(predictions);
  };
}

std::vector<PostContext> parse_post_contexts(const JsonValue& body, std::size_t post_count) {
  std::vector<PostContext> contexts(post_count);
  const auto parse_field = [&](std::string_view name, std::string PostContext::* field) {
    const JsonValue& value = get_member(body, name);
    if (value.is_array() && value.size() != post_count) {
      throw_invalid_request_error(std::format("`{}` has {} elements, but there are {} posts.", name,
                                              value.size(), post_count));
    }
    for (std::size_t i = 0; i < post_count; ++i)
      contexts[i].*field = parse_context_name(value.is_array() ? value[i] : value, name);
  };
  parse_field("language", &PostContext::language);
  parse_field("community", &PostContext::community);
  return contexts;
}

std::string parse_context_name(const JsonValue& value, std::string_view name) {
  constexpr std::size_t kMaxNameBytes = 256;
  if (value.is_null()) return {};
  if (value.is_number_integer()) return value.dump();
  if (value.is_string() && value.get_ref<const std::string&>().size() <= kMaxNameBytes)
    return value.get<std::string>();
  throw_invalid_request_error(
      std::format("`{}` must be a string of at most {} bytes.", name, kMaxNameBytes));
}

void add_decision(const Prediction& prediction, JsonValue& result) {
  if (!prediction.decision) return;
  result["action"] = get_enum_name(prediction.decision->action);
  result["reasons"] = prediction.decision->reasons;
}

}  // namespace comity::serve
