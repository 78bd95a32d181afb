#include "api/batch_scorer.h"

#include <utility>

#include "api/overwrite_check.h"
#include "model/policy/rules.h"

namespace comity::api {

BatchScorer::BatchScorer(const Classifier& classifier, const PredictOptions& options,
                         const Reporter& reporter)
    : classifier_(classifier),
      reporter_(reporter),
      policy_(Policy::from_options(classifier, options.policy)),
      explains_(options.explain) {
  if (options.output && !options.policy.file.empty())
    check_input_not_overwritten(options.policy.file, {}, options.output->file);
}

std::vector<Prediction> BatchScorer::score_batch(const data::PostBatch& batch) {
  if (!policy_)
    return explains_ ? classifier_.explain(batch.texts) : classifier_.classify(batch.texts);
  if (!batch.texts.empty() && !std::exchange(has_checked_contexts_, true))
    policy_->get_rules().warn_of_missing_context(batch.contexts, reporter_);
  return explains_ ? policy_->explain(batch.texts, batch.contexts)
                   : policy_->classify(batch.texts, batch.contexts);
}

}  // namespace comity::api
