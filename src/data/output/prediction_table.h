#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "comity/labels.h"
#include "data/output/table_writer.h"
#include "data/posts.h"

namespace comity::data {

// The tables point into the scheme and the posts.

OutputColumn make_id_column(const PostBatch& posts);

/// The passthrough columns of `posts`. A name in `used_names` gets the prefix `input_`, except that
/// the id column is omitted if its name is `used_names.front()`.
OutputTable make_passthrough_table(const PostBatch& posts, std::vector<std::string> used_names);

/// `id`, the passthrough columns, `flagged`, `score`, each task's label, each label's score, and
/// `empty`. Explanations add `passage`, `word_1`, `word_2` and so on. Decisions add `action` and
/// `reasons` after `score`.
OutputTable make_prediction_table(const LabelScheme& scheme, const PostBatch& posts,
                                  std::span<const Prediction> predictions, bool has_explanations,
                                  bool has_decisions = false);

/// Appends the columns `error_line` and `error`. In a bad row of `posts`, only they and the id are
/// not null. The table points into `line_storage`.
void add_error_columns(OutputTable& table, const PostBatch& posts,
                       std::vector<std::string>& line_storage);

struct Submission {
  std::size_t task = 0;
  bool assume_parent = false;
  std::vector<std::string> header;  ///< The names of the id and label columns.
};

/// Throws `InputError` if there is no such task, if it has no parent to assume, or if the header
/// is neither empty nor two names.
Submission resolve_submission(const LabelScheme& scheme, const std::string& task,
                              bool assume_parent, std::vector<std::string> header);

/// The ids, the labels, and the passthrough columns.
OutputTable make_submission_table(const LabelScheme& scheme, const Submission& submission,
                                  const PostBatch& posts, std::span<const Prediction> predictions);

}  // namespace comity::data
