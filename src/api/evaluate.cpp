#include <array>
#include <format>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/evaluate_agreement.h"
#include "api/overwrite_check.h"
#include "base/files.h"
#include "calibration/file_use.h"
#include "calibration/mixture_use.h"
#include "comity/evaluation.h"
#include "data/mixture/data_sets.h"
#include "eval/analysis/analysis_format.h"
#include "eval/analysis/html_report.h"
#include "eval/gate.h"
#include "model/model.h"

namespace comity::api {
namespace {

/// Indexed by `calibration::FileUse`.
constexpr std::array kFileUseVerbs{"trained", "calibrated", "validated (--dev)", "compressed"};

/// Returns a warning for each evaluation file that one of `classifiers` was trained or tuned on.
std::vector<std::string> find_leakage_warnings(const std::vector<Classifier>& classifiers,
                                               const EvaluateOptions& options,
                                               const data::EvaluationSet& dataset) {
  std::vector<std::string> warnings;
  const auto records = calibration::describe_files(options.files);
  for (const Classifier& classifier : classifiers) {
    const model::Provenance& provenance = classifier.get_model().provenance;
    for (std::size_t index = 0; index < records.size(); ++index) {
      const auto use = calibration::find_file_use(provenance, records[index]);
      const bool was_trained = use == calibration::FileUse::kTraining;
      const bool was_held_out =
          was_trained && dataset.is_test_split[index] &&
          !calibration::was_trained_on_test_rows(provenance, records[index], options.data);
      if (!use || was_held_out) continue;
      warnings.push_back(std::format(
          "{} was {} on {}, so its metrics on that file {} inflated. Evaluate it on held-out data.",
          classifier.get_name(), kFileUseVerbs.at(std::to_underlying(*use)),
          options.files[index].get_name(), was_trained ? "are" : "may be"));
    }
  }
  return warnings;
}

/// The rows to evaluate, and the warnings of leakage.
using EvaluationInput = std::pair<data::EvaluationSet, std::vector<std::string>>;

EvaluationInput read_file_input(const std::vector<Classifier>& classifiers,
                                const EvaluateOptions& options, const Reporter& reporter) {
  auto label_use =
      options.baselines.empty() ? data::LabelUse::kRequired : data::LabelUse::kOptional;
  if (options.ignore_labels) label_use = data::LabelUse::kIgnored;
  data::EvaluationSet dataset =
      data::read_evaluation_set(options.files, classifiers.front().get_scheme(), options.data,
                                reporter, options.slice_columns, label_use);
  if (dataset.columns.empty()) return {std::move(dataset), std::vector<std::string>()};
  std::vector<std::string> warnings = find_leakage_warnings(classifiers, options, dataset);
  return {std::move(dataset), std::move(warnings)};
}

EvaluationInput read_mixture_input(const std::vector<Classifier>& classifiers,
                                   const EvaluateOptions& options, const Reporter& reporter) {
  DataOptions data_options = options.data;
  data_options.benign.clear();  // It also names the benign labels of a pretrained classifier.
  data::check_no_file_options(options.files, data_options);
  for (const std::string& column : options.slice_columns) {
    if (column == "source" || column == "language") continue;
    throw InputError(std::format(
        "--by {} does not apply to --data, which is always reported by source and by language.",
        column));
  }
  data::MixtureSpec spec = data::read_mixture_spec(options.mixture);
  for (const std::string& path : data::list_mixture_paths(spec))
    check_input_not_overwritten(path, {}, options.html_file);
  const data::Mixture mixture = data::load_mixture(std::move(spec), reporter);
  const Split split = options.mixture_split.value_or(
      mixture.sum_counts(&data::SourceCounts::test) > 0 ? Split::kTest : Split::kDev);
  EvaluationInput input;
  input.first =
      data::make_mixture_evaluation_set(mixture, split, classifiers.front().get_scheme(), reporter);
  for (const Classifier& classifier : classifiers) {
    if (auto warning = calibration::find_mixture_leakage(
            classifier.get_name(), classifier.get_model().provenance, mixture, split))
      input.second.push_back(std::move(*warning));
  }
  return input;
}

}  // namespace
}  // namespace comity::api

namespace comity {

EvaluateResult evaluate(const Classifier& classifier, const EvaluateOptions& options,
                        const Reporter& reporter) {
  const std::optional<Policy> policy = Policy::from_options(classifier, options.policy);
  std::vector<Classifier> classifiers{policy ? policy->get_classifier() : classifier};
  classifiers.append_range(options.baselines);
  // Opened first, so that an invalid path fails before any scoring.
  std::optional<AtomicFile> html_file;
  if (!options.html_file.empty()) {
    for (const DataSource& source : options.files)
      api::check_input_not_overwritten(source, options.data, options.html_file);
    for (const Classifier& loaded : classifiers)
      api::check_model_not_overwritten(loaded.get_name(), options.html_file);
    if (!options.policy.file.empty())
      api::check_input_not_overwritten(options.policy.file, {}, options.html_file);
    html_file.emplace(options.html_file);
  }

  auto [dataset, warnings] = options.mixture.is_set()
                                 ? api::read_mixture_input(classifiers, options, reporter)
                                 : api::read_file_input(classifiers, options, reporter);
  for (const std::string& warning : warnings) reporter.warn(warning);
  if (dataset.columns.empty() || options.ignore_labels) {
    if (!options.policy.file.empty()) {
      throw InputError(std::format(
          "--policy {} requires labels. For the actions of unlabelled posts, use predict.",
          options.policy.file.string()));
    }
    return api::evaluate_agreement(classifiers.front(), dataset, options, reporter);
  }

  eval::AnalysisOptions analysis_options{.robustness_sample_size = options.robustness_sample_size,
                                         .identities = options.check_identities,
                                         .policy = policy};
  for (const Classifier& baseline : options.baselines)
    analysis_options.baselines.push_back({baseline.get_name(), baseline});
  const eval::AnalysisReport analysis = eval::run_analysis(
      {classifier.get_name(), classifiers.front()}, std::move(dataset), analysis_options, reporter);

  Json json = eval::to_json(analysis, eval::PostDetail::kIdOnly);
  std::vector<GateCheck> gate = eval::check_limits(json, options.limits);
  const Json gate_json = eval::gate_to_json(gate);
  if (!options.limits.empty()) json["gate"] = gate_json;
  if (html_file) {
    html_file->write(eval::to_html(analysis, gate_json, warnings));
    html_file->commit();
    reporter.note(std::format("Wrote {}. It quotes some of the posts.", options.html_file));
  }
  return {.metrics = analysis.evaluation,
          .gate = std::move(gate),
          .report = {.json = to_json_line(json), .text = eval::to_text(analysis)}};
}

}  // namespace comity
