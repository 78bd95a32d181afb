#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <format>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/overwrite_check.h"
#include "api/post_input.h"
#include "api/sampling/candidate_pool.h"
#include "api/sampling/sheet.h"
#include "base/strings.h"
#include "comity/error.h"
#include "comity/sampling.h"
#include "data/audit/fingerprint.h"
#include "data/columns/names.h"
#include "data/table/table_reader.h"
#include "labels/decision.h"
#include "model/model.h"
#include "model/scorer.h"

namespace comity::api {
namespace {

/// The groups whose top tier is better than chance, or all groups if none is.
std::vector<std::size_t> find_informative_groups(const Classifier& classifier) {
  const LabelScheme& scheme = classifier.get_scheme();
  const std::vector<std::string> unlearned_tasks = classifier.get_unlearned_tasks();
  std::vector<std::size_t> all_groups;
  std::vector<std::size_t> learned_groups;
  for (std::size_t group = 0; group < scheme.groups.size(); ++group) {
    all_groups.push_back(group);
    const Task& top_tier = scheme.tasks[scheme.groups[group].tasks.front()];
    if (!std::ranges::contains(unlearned_tasks, top_tier.name)) learned_groups.push_back(group);
  }
  return learned_groups.empty() ? all_groups : learned_groups;
}

/// One minus the margin between harmful and benign, after the log-odds are shifted so that the
/// threshold is at 0.5. The maximum over `groups`.
float compute_uncertainty(const model::Model& model, const std::vector<std::size_t>& groups,
                          const Prediction& prediction) {
  double uncertainty = 0;
  for (const std::size_t group : groups) {
    const std::size_t task = model.scheme.groups[group].tasks.front();
    double harm_probability = 0;
    for (std::size_t label = 0; label < prediction.scores[task].size(); ++label) {
      if (!model.scheme.tasks[task].labels[label].benign)
        harm_probability += prediction.scores[task][label];
    }
    const double distance = labels::compute_logit(std::min(harm_probability, 1.0)) -
                            labels::compute_logit(model.rule.get_group_threshold(group));
    uncertainty = std::max(uncertainty, 2 * labels::compute_sigmoid(-std::abs(distance)));
  }
  return static_cast<float>(uncertainty);
}

/// The sorted `loose_hash` of each post of `options.excluded_files`.
std::vector<std::uint64_t> read_excluded_hashes(const SampleOptions& options,
                                                const Reporter& reporter) {
  const std::string& text_column = options.input.data.text_column;
  std::vector<std::uint64_t> hashes;
  for (const DataSource& file : options.excluded_files) {
    PostInput input{.source = file};
    // A column number refers to the input's layout, and a pipe cannot be opened twice.
    const bool can_reopen =
        file.get_table() != nullptr || std::filesystem::is_regular_file(file.get_name());
    if (!text_column.empty() && can_reopen) {
      const data::TableReader table(file, {});
      const auto has_name = [&](const data::Column& column) {
        return data::is_same_name(column.name, text_column);
      };
      if (std::ranges::any_of(table.get_columns(), has_name)) input.data.text_column = text_column;
    }
    for_each_batch(input, {}, reporter, [&](const data::PostBatch& batch) {
      reporter.throw_if_cancelled();
      for (const data::Fingerprint& fingerprint : data::compute_fingerprints(batch.texts))
        hashes.push_back(fingerprint.loose_hash);
    });
  }
  std::ranges::sort(hashes);
  return hashes;
}

void validate_sample_options(const Classifier& classifier, const SampleOptions& options) {
  if (options.count < 1 || options.count > SampleOptions::kMaxCount) {
    throw InputError(std::format("--count is {}, but must be from 1 to {}.", options.count,
                                 SampleOptions::kMaxCount));
  }
  if (!options.output_file) return;
  const std::string& output_file = *options.output_file;
  check_model_not_overwritten(classifier.get_name(), output_file);
  check_input_not_overwritten(options.input.source, options.input.data, output_file);
  for (const DataSource& file : options.excluded_files)
    check_input_not_overwritten(file, {}, output_file);
  if (!options.force && std::filesystem::is_regular_file(output_file) &&
      !std::filesystem::is_empty(output_file)) {
    throw InputError(std::format(
        "{} exists, and may hold labels. Pass another -o, or --force to replace it.", output_file));
  }
}

/// Such as "task_1: HOF or NOT; spam: 0 or 1".
std::string describe_sheet_labels(const LabelScheme& scheme) {
  std::vector<std::string> entries;
  for (const Task& task : scheme.tasks) {
    std::vector<std::string> names(task.labels.size());
    std::ranges::transform(task.labels, names.begin(), &Label::name);
    entries.push_back(std::format("{}: {}", task.name, join(names, " or ")));
  }
  return join(entries, "; ");
}

}  // namespace
}  // namespace comity::api

namespace comity {

SampleResult sample(const Classifier& classifier, const SampleOptions& options,
                    const Reporter& reporter) {
  api::validate_sample_options(classifier, options);
  // Opened first, so that an invalid path fails before any scoring.
  std::optional<api::SheetWriter> sheet;
  if (options.output_file)
    sheet.emplace(*options.output_file, classifier.get_scheme(), options.passthrough_columns);
  const std::vector<std::uint64_t> excluded_hashes = api::read_excluded_hashes(options, reporter);
  const std::vector<std::size_t> groups = api::find_informative_groups(classifier);

  SampleResult result;
  api::CandidatePool pool(options.count, reporter);
  Progress progress{.activity = "Scoring", .unit = "posts"};
  reporter.report_progress(progress);
  const auto add_batch = [&](const data::PostBatch& batch) {
    const std::vector<data::Fingerprint> fingerprints = data::compute_fingerprints(batch.texts);
    for (std::size_t row = 0; row < batch.texts.size();) {
      std::vector<std::size_t> rows;
      std::vector<std::string> texts;
      for (; row < batch.texts.size() && rows.size() < model::get_scoring_chunk_size(); ++row) {
        ++result.row_count;
        if (fingerprints[row].is_blank) continue;
        if (std::ranges::binary_search(excluded_hashes, fingerprints[row].loose_hash)) {
          ++result.excluded_count;
          continue;
        }
        rows.push_back(row);
        texts.push_back(batch.texts[row]);
      }
      const std::vector<Prediction> predictions = classifier.classify(texts);
      for (std::size_t index = 0; index < rows.size(); ++index) {
        SampledPost post{.id = batch.ids[rows[index]],
                         .text = std::move(texts[index]),
                         .uncertainty = api::compute_uncertainty(classifier.get_model(), groups,
                                                                 predictions[index])};
        for (const std::vector<std::string>& cells : batch.passthrough)
          post.passthrough.push_back(cells[rows[index]]);
        pool.add_post(std::move(post), fingerprints[rows[index]].loose_hash);
      }
      progress.completed = result.row_count;
      reporter.report_progress(progress);
    }
  };
  api::for_each_batch(options.input, options.passthrough_columns, reporter, add_batch);
  result.posts = pool.extract_selection();

  if (result.posts.size() < options.count) {
    reporter.warn(std::format("--count is {}, but the input has only {} to select from.",
                              options.count, format_count(result.posts.size(), "distinct post")));
  }
  reporter.note(std::format("Selected {} of {}; {} excluded.", result.posts.size(),
                            format_count(result.row_count, "post"), result.excluded_count));
  if (!sheet) return result;
  sheet->write_posts(result.posts);
  reporter.note(std::format("Fill in the sheet from the top; a blank cell is unknown. {}.",
                            api::describe_sheet_labels(classifier.get_scheme())));
  return result;
}

}  // namespace comity
