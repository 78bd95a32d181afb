#include "compress/compression_data.h"

#include <algorithm>
#include <format>
#include <map>
#include <optional>
#include <unordered_set>
#include <utility>

#include "calibration/file_use.h"
#include "data/audit/fingerprint.h"
#include "data/labelled/splits.h"
#include "data/posts.h"
#include "data/table/input_stream.h"
#include "data/training_set.h"
#include "eval/evaluate.h"

namespace comity::compression {
namespace {

/// Repeats the teacher's validation split of its training files, and verifies the digest of the
/// rows.
data::EvaluationSet recover_held_out_rows(const CompressOptions& options,
                                          const model::Model& teacher, const Reporter& reporter) {
  constexpr std::string_view kDevFileRemedy =
      "--dev with labelled posts that it was not trained on, or --unlabelled";
  DataSources training_files = options.files;
  std::erase_if(training_files, [&](const DataSource& file) {
    return !calibration::was_trained_on(teacher.provenance, file);
  });
  const model::Provenance& provenance = teacher.provenance;
  std::optional<data::TrainingSet> set;
  if (!training_files.empty()) {
    DataOptions data_options = options.data;
    if (provenance.recipe.contains("drop_labels")) {
      with_file_context(options.model, [&] {
        data_options.drop_labels.append_range(
            provenance.recipe.at("drop_labels").get<std::vector<std::string>>());
      });
    }
    // A model without `split_column` was trained on the rows of every split.
    if (!provenance.split_column) data_options.split_column = "none";
    set = data::read_training_set(training_files, {}, data_options, reporter);
    if (set->scheme.tasks != teacher.scheme.tasks) set.reset();
  }
  if (!provenance.held_out) {
    if (set && !set->dev.texts.empty() && provenance.training_row_count == std::ssize(set->texts)) {
      return std::move(set->dev);
    }
    throw InputError(
        std::format("{} has no recorded validation split for model selection. Pass {}.",
                    options.model, kDevFileRemedy));
  }
  const model::HeldOutRecord& split = *provenance.held_out;
  if (set) {
    data::EvaluationSet held_out = data::split_validation_set(*set, split.fraction, split.seed);
    if (calibration::compute_posts_digest(held_out.texts) == split.digest) return held_out;
  }
  throw InputError(
      std::format("Cannot find the validation rows of {}. Pass all the files that it was trained "
                  "on, with the same data options; or pass {}.",
                  options.model, kDevFileRemedy));
}

constexpr std::size_t kMaxHeldOutRows = 5000;

/// The posts of `options.files`, if model selection has no labels to use.
std::optional<std::vector<std::string>> read_unlabelled_texts(const CompressOptions& options,
                                                              const model::Model& teacher,
                                                              const Reporter& reporter) {
  if (options.ignore_labels && !options.dev_files.empty())
    throw InputError("--unlabelled ignores labels, so it cannot be combined with --dev.");
  const auto is_training_file = [&](const DataSource& file) {
    return calibration::was_trained_on(teacher.provenance, file);
  };
  if (!options.dev_files.empty() ||
      (!options.ignore_labels && std::ranges::any_of(options.files, is_training_file)))
    return std::nullopt;
  data::EvaluationSet posts = data::read_evaluation_set(
      options.files, teacher.scheme, options.data, reporter, {},
      options.ignore_labels ? data::LabelUse::kIgnored : data::LabelUse::kOptional);
  if (!posts.columns.empty()) return std::nullopt;
  return std::move(posts.texts);
}

/// Holds out a fifth of the distinct posts, and labels them with the teacher's decisions.
CompressionData split_unlabelled_texts(std::vector<std::string> texts, const model::Model& teacher,
                                       const Reporter& reporter) {
  // The order of the hashes is a shuffle that does not depend on the order of the rows.
  std::map<std::uint64_t, std::string> distinct_texts;
  const std::vector<data::Fingerprint> fingerprints = data::compute_fingerprints(texts);
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (!fingerprints[row].is_blank)
      distinct_texts.try_emplace(fingerprints[row].loose_hash, std::move(texts[row]));
  }
  const std::size_t held_out_count = std::min(distinct_texts.size() / 5, kMaxHeldOutRows);
  CompressionData compression_data{.uses_teacher_labels = true};
  data::EvaluationSet held_out;
  for (auto& [hash, text] : distinct_texts) {
    (held_out.texts.size() < held_out_count ? held_out.texts : compression_data.distillation_texts)
        .push_back(std::move(text));
  }
  const std::vector<Prediction> predictions =
      eval::classify_all(model::make_classifier(teacher), held_out.texts, reporter);
  for (std::size_t task = 0; task < teacher.scheme.tasks.size(); ++task) {
    data::GoldColumn& column =
        held_out.columns.emplace_back(data::make_gold_column(teacher.scheme, task));
    for (const Prediction& prediction : predictions)
      column.values.push_back(prediction.labels[task]);
  }
  compression_data.held_out = calibration::make_calibration_set(teacher.scheme, held_out);
  // `flagged` has its own threshold, so it may differ from the tasks' labels.
  for (std::size_t row = 0; row < predictions.size(); ++row)
    compression_data.held_out.harmful[row] = predictions[row].flagged;
  if (!compression_data.held_out.has_enough_rows()) {
    throw InputError(
        std::format("Model selection uses the teacher's decisions on a fifth of the posts, but {}. "
                    "Pass more posts, or --dev with labelled ones.",
                    compression_data.held_out.describe_shortage()));
  }
  return compression_data;
}

}  // namespace

CompressionData read_compression_data(const CompressOptions& options, const model::Model& teacher,
                                      const Reporter& reporter) {
  if (auto texts = read_unlabelled_texts(options, teacher, reporter))
    return split_unlabelled_texts(std::move(*texts), teacher, reporter);
  for (const DataSource& file : options.dev_files) {
    if (!calibration::was_trained_on(teacher.provenance, file)) continue;
    throw InputError(
        std::format("{} was trained on {}, so it cannot be the --dev file.", options.model, file));
  }
  const data::EvaluationSet evaluation_set =
      options.dev_files.empty()
          ? recover_held_out_rows(options, teacher, reporter)
          : data::read_tuning_set(options.dev_files, teacher.scheme, options.data, reporter);
  CompressionData compression_data{.held_out = calibration::make_calibration_set(
                                       teacher.scheme, evaluation_set, kMaxHeldOutRows)};
  if (!compression_data.held_out.has_enough_rows()) {
    throw InputError(std::format("For model selection, {}. Pass more rows with --dev.",
                                 compression_data.held_out.describe_shortage()));
  }

  std::unordered_set<std::uint64_t> seen;
  for (const data::Fingerprint& fingerprint : data::compute_fingerprints(evaluation_set.texts))
    seen.insert(fingerprint.loose_hash);
  for (const DataSource& file : options.files) {
    // Column options apply to the labelled files; a plain text file has no columns.
    const bool is_plain_text = data::get_extension(file.get_name()) == ".txt" &&
                               !options.data.format && !options.data.separator &&
                               !calibration::was_trained_on(teacher.provenance, file);
    const DataOptions data_options =
        is_plain_text ? DataOptions{.encoding = options.data.encoding} : options.data;
    for (const data::Fingerprint& fingerprint :
         data::compute_fingerprints(data::read_held_out_texts(file, data_options)))
      seen.insert(fingerprint.loose_hash);
    data::PostReader reader(file, data_options, reporter);
    for (data::PostBatch posts = reader.read_batch(); !posts.texts.empty();
         posts = reader.read_batch()) {
      const std::vector<data::Fingerprint> fingerprints = data::compute_fingerprints(posts.texts);
      for (std::size_t row = 0; row < fingerprints.size(); ++row) {
        if (!fingerprints[row].is_blank && seen.insert(fingerprints[row].loose_hash).second)
          compression_data.distillation_texts.push_back(std::move(posts.texts[row]));
      }
    }
  }
  if (compression_data.distillation_texts.empty())
    throw InputError(
        "There are no posts for distillation other than those of --dev. Pass a file with more "
        "posts.");
  return compression_data;
}

}  // namespace comity::compression
