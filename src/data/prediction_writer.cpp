#include "data/prediction_writer.h"

#include <optional>
#include <string>
#include <vector>

#include "comity/error.h"
#include "data/output/format.h"
#include "data/output/json_lines.h"
#include "data/output/prediction_table.h"
#include "data/output/table_writer.h"

namespace comity::data {

struct PredictionWriter::State {
  LabelScheme scheme;
  std::optional<Submission> submission;
  OutputSink sink;
  std::unique_ptr<TableWriter> table;  ///< Null for whole predictions in JSON Lines.
  bool has_written = false;
  PredictionWriterOptions options;
};

PredictionWriter::PredictionWriter(const OutputOptions& options, const LabelScheme& scheme,
                                   const PredictionWriterOptions& writer_options) {
  std::optional<Submission> submission;
  if (!options.submission.empty()) {
    submission = resolve_submission(scheme, options.submission, options.assume_parent,
                                    options.submission_header);
  }
  const OutputFormat format = detect_output_format(
      options.file, submission ? OutputFormat::kCsv : OutputFormat::kJsonLines);
  state_ = std::make_unique<State>(scheme, submission,
                                   OutputSink(options.file, writer_options.partial_file));
  state_->options = writer_options;
  if (submission || format != OutputFormat::kJsonLines) {
    state_->table = make_table_writer(state_->sink, format, options.header);
  }
}

PredictionWriter::~PredictionWriter() = default;

void PredictionWriter::write(const PostBatch& posts, std::span<const Prediction> predictions) {
  State& state = *state_;
  if (predictions.size() != posts.ids.size()) throw Error("Each post needs one prediction.");
  state.has_written = true;
  if (!state.table) return state.sink.write(format_json_lines(state.scheme, posts, predictions));
  OutputTable table =
      state.submission
          ? make_submission_table(state.scheme, *state.submission, posts, predictions)
          : make_prediction_table(state.scheme, posts, predictions, state.options.has_explanations,
                                  state.options.has_decisions);
  std::vector<std::string> line_storage;
  if (state.options.has_errors) add_error_columns(table, posts, line_storage);
  state.table->write(table);
}

void PredictionWriter::finish() {
  // A table without rows still has its columns.
  if (!state_->has_written) write({}, {});
  if (state_->table) state_->table->finish();
  state_->sink.commit();
}

}  // namespace comity::data
