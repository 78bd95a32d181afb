#include <algorithm>
#include <format>
#include <map>
#include <memory>
#include <utility>

#include "base/strings.h"
#include "calibration/file_use.h"
#include "calibration/int8_check.h"
#include "comity/training.h"
#include "compress/candidate_evaluator.h"
#include "compress/compression_data.h"
#include "compress/students.h"
#include "hub/open.h"
#include "model/blend.h"
#include "model/staging_directory.h"
#include "train/ngram/trainer.h"

namespace comity::compression {
namespace {

/// Runs the int8 check if `teacher` is a single transformer without one.
model::Model ensure_int8_checked(model::Model teacher, const CompressionData& compression_data,
                                 const Hardware& hardware, const Reporter& reporter) {
  const model::Transformer* transformer = model::get_transformer(*teacher.scorer);
  if (transformer == nullptr || transformer->int8_check || hardware.precision == Precision::kFp32)
    return teacher;
  calibration::check_int8(teacher,
                          {compression_data.held_out.texts, compression_data.distillation_texts},
                          hardware, reporter);
  return teacher;
}

/// The candidates that have been measured; the first is the teacher.
class CandidatePool {
 public:
  explicit CandidatePool(const CandidateEvaluator& evaluator)
      : evaluator_(evaluator), candidates_{evaluator.get_teacher()} {}

  MeasuredModel add_candidate(const MeasuredModel& candidate) {
    return candidates_.emplace_back(candidate);
  }

  /// Adds `student` and, if it exceeds the loss bound, a cascade that defers to the teacher. Each
  /// is also tried as the second stage after `ngrams`.
  void add_student(const MeasuredModel& student, const MeasuredModel& ngrams) {
    add_candidate(student);
    add_cascade(ngrams, student);
    if (student.metrics.within_bound) return;
    add_cascade(student, evaluator_.get_teacher());
    if (const auto conservative_cascade =
            evaluator_.find_best_cascade(student, evaluator_.get_teacher(), 0.6))
      add_cascade(ngrams, *conservative_cascade);
  }

  void add_cascade(const MeasuredModel& first, const MeasuredModel& second) {
    if (const auto cascade = evaluator_.find_best_cascade(first, second)) add_candidate(*cascade);
  }

  [[nodiscard]] const MeasuredModel& get_fastest() const {
    return *std::ranges::max_element(candidates_, {}, [](const MeasuredModel& candidate) {
      return candidate.metrics.within_bound ? candidate.metrics.posts_per_second : 0;
    });
  }

  [[nodiscard]] CompressResult make_result(std::int64_t row_count) const {
    CompressResult result{
        .row_count = row_count,
        .chosen_index = static_cast<std::size_t>(&get_fastest() - candidates_.data())};
    for (const MeasuredModel& candidate : candidates_)
      result.candidates.push_back(candidate.metrics);
    return result;
  }

 private:
  const CandidateEvaluator& evaluator_;
  std::vector<MeasuredModel> candidates_;
};

/// Also removes the teacher's metrics, which do not describe the new scorer.
void record_compression(model::Provenance& provenance, const std::string& scorer_name,
                        const CompressOptions& options) {
  provenance.validation.reset();
  provenance.epochs = nullptr;
  provenance.kept_epoch.reset();
  provenance.folds = nullptr;
  provenance.compression = std::make_shared<const model::CompressionRecord>(
      model::CompressionRecord{.comity_version = COMITY_VERSION,
                               .scorer_name = scorer_name,
                               .files = calibration::describe_files(options.files),
                               .dev_files = calibration::describe_files(options.dev_files),
                               .max_loss = options.max_loss,
                               .flags_only = options.flags_only,
                               .previous = provenance.compression});
}

/// Replaces the scorer of `teacher` with the fastest candidate whose loss is within
/// `options.max_loss`.
CompressResult search_candidates(model::Model& teacher, const CompressOptions& options,
                                 model::StagingDirectory& staging_directory,
                                 const Reporter& reporter) {
  CompressionData compression_data = read_compression_data(options, teacher, reporter);
  const model::Transformer base_transformer = *find_smallest_transformer(teacher);
  const std::vector<training::Recipe> recipes = make_student_recipes(
      base_transformer, compression_data.distillation_texts.size(), options.settings);
  // Registers all checkpoints, since an interrupted run may have started a student that this run
  // skips.
  std::map<std::int64_t, std::filesystem::path> checkpoints;
  for (const training::Recipe& recipe : recipes)
    checkpoints[recipe.encoder_layers] =
        staging_directory.register_student_checkpoint_path(recipe.encoder_layers);
  teacher = ensure_int8_checked(teacher, compression_data, options.load.hardware, reporter);
  const CandidateEvaluator evaluator(teacher, compression_data.held_out, options, reporter);
  CandidatePool pool(evaluator);

  reporter.note(std::format("The teacher scores {} for its students.",
                            format_count(compression_data.distillation_texts.size(), "post")));
  const data::TrainingSet set =
      make_distillation_set(teacher, std::move(compression_data.distillation_texts), reporter);
  const MeasuredModel ngrams = pool.add_candidate(evaluator.measure_student(
      "n-grams", evaluator.add_timing(
                     training::train_ngrams(training::load_recipe("ngram", {}), set, reporter))));
  pool.add_cascade(ngrams, evaluator.get_teacher());
  for (const training::Recipe& recipe : recipes) {
    const std::string name = format_count(recipe.encoder_layers, "layer");
    // As the second stage after the n-grams, a student scores about half of the posts.
    const double max_posts_per_second = 2 * evaluator.get_teacher().metrics.posts_per_second /
                                        estimate_relative_cost(teacher, recipe.encoder_layers);
    if (max_posts_per_second < pool.get_fastest().metrics.posts_per_second) {
      reporter.note(
          std::format("A student of {} could not be faster than \"{}\", so none is trained.", name,
                      pool.get_fastest().metrics.name));
      break;
    }
    model::Model student =
        train_student(recipe, base_transformer, teacher.provenance, set,
                      checkpoints.at(recipe.encoder_layers), options.load.hardware, reporter);
    if (recipe.int8) {
      model::Model matched = evaluator.match_teacher(student);
      calibration::check_int8(matched, {compression_data.held_out.texts, set.texts},
                              options.load.hardware, reporter);
      student.scorer = matched.scorer;
    }
    const MeasuredModel standalone = evaluator.measure_student(name, evaluator.add_timing(student));
    pool.add_student(standalone, ngrams);
    pool.add_student(evaluator.measure_student(name + " with n-grams",
                                               model::make_blend({standalone.model, ngrams.model})),
                     ngrams);
  }

  CompressResult result = pool.make_result(std::ssize(compression_data.held_out.texts));
  result.uses_teacher_labels = compression_data.uses_teacher_labels;
  if (result.chosen_index == 0) return result;
  const model::Model& chosen = pool.get_fastest().model;
  teacher.scorer = chosen.scorer;
  teacher.calibration = chosen.calibration;
  record_compression(teacher.provenance, result.candidates[result.chosen_index].name, options);
  return result;
}

}  // namespace
}  // namespace comity::compression

namespace comity {

CompressResult compress(const CompressOptions& options, const Reporter& reporter) {
  const bool is_fraction = options.max_loss >= 0 && options.max_loss < 1;
  if (!is_fraction)
    throw InputError(std::format(
        "--max-loss is {}, but must be at least 0 and below 1, such as 0.01.", options.max_loss));
  model::StagingDirectory staging_directory(options.output);
  model::Model model =
      model::load_model(hub::open_model(options.model, reporter), options.load, reporter);
  CompressResult result;
  if (compression::find_smallest_transformer(model) != nullptr)
    result = compression::search_candidates(model, options, staging_directory, reporter);
  staging_directory.publish_model(
      [&](const std::filesystem::path& directory) { model::save_model(model, directory); });
  staging_directory.remove_registered_paths();
  return result;
}

}  // namespace comity
