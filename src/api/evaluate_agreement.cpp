#include "api/evaluate_agreement.h"

#include <format>
#include <string_view>
#include <vector>

#include "comity/error.h"
#include "eval/agreement.h"
#include "eval/gate.h"

namespace comity::api {

EvaluateResult evaluate_agreement(const Classifier& classifier, const data::EvaluationSet& posts,
                                  const EvaluateOptions& options, const Reporter& reporter) {
  if (options.baselines.empty()) throw InputError("--unlabelled requires --against MODEL.");
  const auto reject_option = [](bool is_set, std::string_view option) {
    if (!is_set) return;
    throw InputError(
        std::format("{} requires labels, and the posts were read without any. Remove it, or name "
                    "the labels with --label-columns.",
                    option));
  };
  reject_option(!options.html_file.empty(), "--html");
  reject_option(options.robustness_sample_size > 0, "--disguises");
  reject_option(options.check_identities, "--identities");

  const std::vector<eval::BaselineAgreement> agreements =
      eval::compute_agreement(classifier, options.baselines, posts, reporter);
  Json json = eval::agreement_to_json(agreements);
  EvaluateResult result{.gate = eval::check_limits(json, options.limits)};
  if (!options.limits.empty()) json["gate"] = eval::gate_to_json(result.gate);
  result.metrics.row_count = std::ssize(posts.texts);
  result.report = {.json = to_json_line(json), .text = eval::agreement_to_text(agreements)};
  return result;
}

}  // namespace comity::api
