#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "comity/data.h"
#include "comity/labels.h"
#include "comity/reporter.h"

namespace comity::data {

/// An input column that is copied to the output.
struct PassthroughColumn {
  std::string name;
  bool is_id = false;  ///< Ids are written exactly as they were read.
};

/// Consecutive rows of a file.
struct PostBatch {
  std::vector<std::string> ids;  ///< The id column's text, or the row's number from 1.
  std::vector<std::string> texts;
  std::vector<std::vector<std::string>> passthrough;  ///< For each passthrough column, its cells.
  std::vector<PassthroughColumn> passthrough_columns;
  /// The bad rows, by index. Their cells are empty, and so is an id that is not a row number.
  std::map<std::size_t, RowError> errors;
  std::vector<PostContext> contexts;  ///< Empty if there is no language or community column.
};

/// Streams the posts of a table or file, or of standard input for "-", in bounded memory.
class PostReader {
 public:
  /// With `keeps_bad_rows`, a row that cannot be read is in `PostBatch::errors` instead of
  /// throwing.
  PostReader(const DataSource& file, const DataOptions& options, const Reporter& reporter,
             const std::vector<std::string>& passthrough_columns = {}, bool keeps_bad_rows = false);
  ~PostReader();

  /// The next batch of at most 4,096 rows; empty at the end. If a pipe pauses, returns the rows
  /// received so far. At the end, warns if many posts of a multi-column table were blank.
  PostBatch read_batch();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace comity::data
