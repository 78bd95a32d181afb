#include <format>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "api/batch_scorer.h"
#include "api/overwrite_check.h"
#include "api/post_input.h"
#include "api/resumable_output.h"
#include "base/strings.h"
#include "comity/error.h"
#include "comity/hardware.h"
#include "comity/prediction.h"
#include "data/prediction_writer.h"
#include "model/scorer.h"

namespace comity::api {
namespace {

data::PostBatch select_rows(const data::PostBatch& batch, std::span<const std::size_t> rows) {
  data::PostBatch selected{.passthrough_columns = batch.passthrough_columns};
  selected.passthrough.resize(batch.passthrough.size());
  for (const std::size_t row : rows) {
    if (const auto error = batch.errors.find(row); error != batch.errors.end())
      selected.errors[selected.ids.size()] = error->second;
    selected.ids.push_back(batch.ids[row]);
    selected.texts.push_back(batch.texts[row]);
    if (!batch.contexts.empty()) selected.contexts.push_back(batch.contexts[row]);
    for (std::size_t column = 0; column < batch.passthrough.size(); ++column)
      selected.passthrough[column].push_back(batch.passthrough[column][row]);
  }
  return selected;
}

/// Passes predictions to `PredictOptions::output` and to its callbacks.
class PredictionSink {
 public:
  PredictionSink(const Classifier& classifier, const PredictOptions& options,
                 const Reporter& reporter)
      : options_(options),
        resumable_(ResumableOutput::open_if_supported(classifier, options, reporter)) {
    if (!options.output) return;
    OutputOptions output = *options.output;
    if (get_skip_count() > 0) output.header = false;
    writer_.emplace(output, classifier.get_scheme(),
                    data::PredictionWriterOptions{
                        .has_explanations = options.explain,
                        .has_decisions = options.policy.is_set(),
                        .has_errors = options.on_error == ErrorHandling::kSkip,
                        .partial_file = resumable_ ? &resumable_->get_file() : nullptr});
    is_interleaved_ = options.on_prediction && (output.file.empty() || output.file == "-");
  }

  [[nodiscard]] bool is_resumable() const { return resumable_ != nullptr; }

  /// The number of rows that an earlier run wrote, which go to `skip_rows` instead of `add_batch`.
  [[nodiscard]] std::size_t get_skip_count() const {
    return resumable_ ? resumable_->get_skip_count() : 0;
  }
  void skip_rows(const data::PostBatch& rows) { resumable_->skip_rows(rows); }

  void add_batch(data::PostBatch batch, std::vector<Prediction> predictions) {
    for (std::size_t row = 0; row < predictions.size(); ++row) {
      if (writer_ && is_interleaved_)
        writer_->write(select_rows(batch, {&row, 1}), {&predictions[row], 1});
      if (const auto error = batch.errors.find(row); error != batch.errors.end()) {
        report_bad_row(error->second);
      } else if (options_.on_prediction) {
        options_.on_prediction(batch.ids[row], batch.texts[row], predictions[row]);
      }
    }
    if (!writer_ || (is_interleaved_ && !predictions.empty())) return;
    auto& writer = *writer_;
    wait_for_write();
    // The write overlaps with the scoring of the next batch.
    pending_write_ = std::async(std::launch::async, [this, &writer, batch = std::move(batch),
                                                     predictions = std::move(predictions)] {
      if (resumable_) resumable_->prepare_write();
      writer.write(batch, predictions);
      if (resumable_) resumable_->record_rows(batch);
    });
    if (is_interleaved_ || get_thread_count() == 1) wait_for_write();
  }

  void finish(const Reporter& reporter) {
    wait_for_write();
    if (resumable_) resumable_->prepare_write();
    if (writer_) writer_->finish();
    if (bad_row_count_ == 0) return;
    reporter.warn(std::format("Skipped {}. The first is {}",
                              format_count(bad_row_count_, "bad row"), first_error_));
  }

  /// After a failure, keeps the written rows for `PredictOptions::resume`.
  void keep_written_rows(const Reporter& reporter) {
    if (pending_write_.valid()) pending_write_.wait();
    if (resumable_) resumable_->keep_recorded_rows(reporter);
  }

 private:
  void report_bad_row(const RowError& error) {
    if (bad_row_count_++ == 0) first_error_ = error.message;
    if (options_.on_bad_row) options_.on_bad_row(error);
  }

  void wait_for_write() {
    if (pending_write_.valid()) pending_write_.get();
  }

  const PredictOptions& options_;
  std::unique_ptr<ResumableOutput> resumable_;  ///< Null unless the output can be resumed.
  std::optional<data::PredictionWriter> writer_;
  bool is_interleaved_ = false;
  std::size_t bad_row_count_ = 0;
  std::string first_error_;
  std::future<void> pending_write_;  ///< Last, so that it is joined before `writer_` is destroyed.
};

void validate_predict_options(const Classifier& classifier, const PredictOptions& options) {
  if (options.shard.index >= options.shard.count) {
    throw InputError(std::format("--shard {}/{}: the index must be less than the count.",
                                 options.shard.index, options.shard.count));
  }
  if (!options.output) return;
  check_model_not_overwritten(classifier.get_name(), options.output->file);
  check_input_not_overwritten(options.input.source, options.input.data, options.output->file);
}

}  // namespace
}  // namespace comity::api

namespace comity {

std::int64_t predict(const Classifier& classifier, const PredictOptions& options,
                     const Reporter& reporter) {
  constexpr std::size_t kExplainChunkSize = 8;
  api::validate_predict_options(classifier, options);
  api::BatchScorer scorer(classifier, options, reporter);
  api::PredictionSink sink(classifier, options, reporter);
  Progress progress{.activity = "Scoring", .unit = "posts"};
  reporter.report_progress(progress);

  const std::size_t chunk_size =
      options.explain ? kExplainChunkSize : model::get_scoring_chunk_size();
  std::size_t input_index = 0;
  const auto score_rows = [&](const data::PostBatch& batch, std::size_t row_count) {
    std::size_t row = 0;
    do {
      const std::size_t skip_count = sink.get_skip_count();
      const std::size_t max_row_count = skip_count > 0 ? skip_count : chunk_size;
      std::vector<std::size_t> rows;
      for (; row < row_count && rows.size() < max_row_count; ++row) {
        if (input_index++ % options.shard.count == options.shard.index) rows.push_back(row);
      }
      data::PostBatch chunk = api::select_rows(batch, rows);
      if (skip_count > 0) {
        sink.skip_rows(chunk);
        reporter.throw_if_cancelled();
        continue;
      }
      progress.completed += std::ssize(rows) - std::ssize(chunk.errors);
      std::vector<Prediction> predictions = scorer.score_batch(chunk);
      sink.add_batch(std::move(chunk), std::move(predictions));
      reporter.report_progress(progress);
    } while (row < row_count);
  };
  const auto score_batch = [&](const data::PostBatch& batch) {
    if (options.on_error == ErrorHandling::kSkip || batch.errors.empty())
      return score_rows(batch, batch.texts.size());
    const auto& [bad_row, error] = *batch.errors.begin();
    if (bad_row > 0) score_rows(batch, bad_row);
    throw InputError(error.message);
  };
  try {
    // A reader that throws at a bad row would discard the preceding rows of its block.
    api::for_each_batch(options.input, options.passthrough_columns, reporter, score_batch,
                        sink.is_resumable() ? ErrorHandling::kSkip : options.on_error);
    sink.finish(reporter);
  } catch (...) {
    sink.keep_written_rows(reporter);
    throw;
  }
  return progress.completed;
}

}  // namespace comity
