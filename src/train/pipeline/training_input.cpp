#include "train/pipeline/training_input.h"

#include <filesystem>
#include <format>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "calibration/file_use.h"
#include "calibration/mixture_use.h"
#include "data/audit/duplicates.h"
#include "data/audit/findings.h"
#include "data/mixture/data_sets.h"
#include "hub/builtin.h"
#include "hub/open.h"
#include "model/manifest.h"
#include "model/model.h"
#include "train/config/recipe.h"
#include "train/data/label_completion.h"
#include "train/pipeline/encoders.h"

namespace comity::training {
namespace {

/// Whether `--init` may be a pretrained classifier, whose benign labels `--benign` also names.
bool may_have_pretrained_init(const TrainOptions& options) {
  return !options.init.empty() && options.init != kNoInit && !hub::is_builtin_name(options.init) &&
         !std::filesystem::exists(std::filesystem::path(options.init) / model::kManifestFileName);
}

TrainingInput read_mixture_training_input(const TrainOptions& options, const Reporter& reporter) {
  const bool has_dev_files = !options.dev_files.empty();
  DataOptions data_options = has_dev_files ? DataOptions{} : options.data;
  if (may_have_pretrained_init(options)) data_options.benign.clear();
  data::check_no_file_options(options.files, data_options);
  data::MixtureSpec spec = data::read_mixture_spec(options.mixture);
  for (data::SourceSpec& source : spec.sources) {
    if (has_dev_files) source.max_dev_rows = 0;
  }
  const data::Mixture mixture = data::load_mixture(
      std::move(spec), reporter,
      options.validate || has_dev_files ? data::DevRows::kValidate : data::DevRows::kTrain);
  using Counts = data::SourceCounts;
  reporter.note(std::format("{}: {} give {} ({} per epoch) and {}. Merged {} and removed {}.",
                            options.mixture.file.string(),
                            format_count(mixture.counts.size(), "source"),
                            format_count(mixture.sum_counts(&Counts::train), "training row"),
                            mixture.sum_counts(&Counts::per_epoch),
                            format_count(mixture.sum_counts(&Counts::dev), "dev row"),
                            format_count(mixture.sum_counts(&Counts::aggregated) +
                                             mixture.sum_counts(&Counts::duplicates),
                                         "duplicate"),
                            format_count(mixture.sum_counts(&Counts::excluded), "excluded text")));

  TrainingInput input{.set = data::make_mixture_training_set(mixture)};
  const model::MixtureRecord& record =
      input.mixture.emplace(calibration::describe_mixture(mixture));
  for (const model::SourceRecord& source : record.sources) {
    if (source.training_row_count > 0) input.training_files.append_range(source.files);
  }
  if (has_dev_files) {
    data::TrainingSet& set = input.set;
    set.dev = data::read_tuning_set(options.dev_files, set.scheme, options.data, reporter);
    data::report_overlap("--dev", set.dev.texts,
                         data::DuplicateIndex(data::compute_fingerprints(set.texts)), reporter);
  }
  return input;
}

TrainingInput read_file_training_input(const TrainOptions& options, const Recipe& recipe,
                                       const Reporter& reporter) {
  const auto load_initial_scheme = [&] {
    LoadOptions load_options = make_load_options(options);
    load_options.hardware = {.device = Device::kCpu, .precision = Precision::kFp32};
    return model::load_model(hub::open_model(recipe.init, reporter), load_options, {}).scheme;
  };
  const auto complete_columns = [&](std::vector<data::LabelColumn>& columns,
                                    const std::vector<data::Tiers>& groups) {
    if (recipe.init != kNoInit && recipe.keep_other_tasks)
      complete_one_class_columns(columns, groups, load_initial_scheme, reporter);
  };
  return {.set = data::read_training_set(
              options.files, options.dev_files, options.data, reporter,
              options.validate ? data::DevRows::kValidate : data::DevRows::kTrain,
              may_have_pretrained_init(options), complete_columns),
          .training_files = calibration::describe_files(options.files),
          .split_column = options.data.split_column};
}

}  // namespace

TrainingInput read_training_input(const TrainOptions& options, const Recipe& recipe,
                                  const Reporter& reporter) {
  TrainingInput input = options.mixture.is_set()
                            ? read_mixture_training_input(options, reporter)
                            : read_file_training_input(options, recipe, reporter);
  input.dev_files = calibration::describe_files(options.dev_files);
  return input;
}

void record_training_input(model::Provenance& provenance, const TrainingInput& input) {
  provenance.mixture = input.mixture;
  provenance.training_files = input.training_files;
  provenance.dev_files = input.dev_files;
  provenance.split_column = input.split_column;
}

}  // namespace comity::training
