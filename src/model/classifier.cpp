#include "comity/classifier.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <future>
#include <utility>

#include "comity/error.h"
#include "hub/open.h"
#include "labels/spelling.h"
#include "model/content_hash.h"
#include "model/document_scoring.h"
#include "model/model.h"

namespace comity {
namespace {

/// A blend without its own validation has learned a task if any of its members has.
bool is_task_unlearned(const model::Provenance& provenance, const std::string& task) {
  if (provenance.unlearned_tasks) {
    return std::ranges::any_of(*provenance.unlearned_tasks, [&](const std::string& name) {
      return labels::is_same_label(name, task);
    });
  }
  return !provenance.members.empty() &&
         std::ranges::all_of(provenance.members, [&](const model::Provenance& member) {
           return is_task_unlearned(member, task);
         });
}

}  // namespace

Classifier Classifier::load(const std::string& directory_or_name, const LoadOptions& options,
                            const Reporter& reporter) {
  const FileSource files = hub::open_model(directory_or_name, reporter);
  const auto hasher = std::make_shared<model::ContentHasher>(
      files, options.hash_while_loading ? std::launch::async : std::launch::deferred);
  Classifier classifier(std::make_shared<const model::Model>(
      model::load_model(files, options, reporter, hasher.get())));
  hasher->finish_recording();
  classifier.content_hasher_ = hasher;
  classifier.load_options_ = options;
  classifier.name_ = directory_or_name;
  return classifier;
}

Classifier::Classifier(std::shared_ptr<const model::Model> model)
    : model_(std::move(model)), cache_(std::make_shared<model::ScoreCache>()) {}

std::string Classifier::get_content_hash() const {
  return content_hasher_ ? content_hasher_->get_hash() : std::string();
}

const LabelScheme& Classifier::get_scheme() const { return model_->scheme; }

double Classifier::get_threshold() const { return threshold_.value_or(model_->rule.threshold); }

Classifier Classifier::with_threshold(double threshold) const {
  if (std::isnan(threshold) || threshold < 0 || threshold > 1)
    throw InputError(std::format("The threshold must be from 0 to 1, but is {}.", threshold));
  Classifier copy = *this;
  copy.threshold_ = threshold;
  return copy;
}

std::vector<std::pair<std::string, double>> Classifier::get_task_thresholds() const {
  std::vector<std::pair<std::string, double>> thresholds;
  if (threshold_) return thresholds;
  thresholds.reserve(model_->rule.group_thresholds.size());
  for (std::size_t g = 0; g < model_->rule.group_thresholds.size(); ++g) {
    thresholds.emplace_back(get_scheme().tasks[get_scheme().groups[g].tasks.front()].name,
                            model_->rule.group_thresholds[g]);
  }
  return thresholds;
}

std::vector<std::string> Classifier::get_unlearned_tasks() const {
  std::vector<std::string> names;
  for (const Task& task : get_scheme().tasks) {
    if (is_task_unlearned(model_->provenance, task.name)) names.push_back(task.name);
  }
  return names;
}

float Classifier::map_to_old_scale(float score, const std::string& source) const {
  if (source == "score") return model_->old_score_mapping(score);
  const auto mapping = model_->old_label_score_mappings.find(source);
  return mapping == model_->old_label_score_mappings.end() ? score : mapping->second(score);
}

std::vector<Prediction> Classifier::classify(std::span<const std::string> posts) const {
  const std::vector<labels::Scores> scores = model::score_documents(*model_, *cache_, posts);
  labels::DecisionRule rule = model_->rule;
  if (threshold_) {
    rule.threshold = *threshold_;
    rule.decoding = labels::Decoding::kThreshold;
    rule.group_thresholds.clear();
  }
  std::vector<Prediction> predictions;
  predictions.reserve(posts.size());
  for (std::size_t i = 0; i < posts.size(); ++i) {
    predictions.push_back(labels::make_prediction(get_scheme(), scores[i], rule));
    predictions.back().empty = model::is_blank(posts[i]);
  }
  return predictions;
}

}  // namespace comity
