#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "comity/data.h"
#include "data/columns/context_columns.h"
#include "data/table/table_reader.h"

namespace comity::data {

struct PostColumns {
  std::optional<std::size_t> text;
  std::optional<std::size_t> id;
  std::string ambiguity;   ///< If `text` is unset: an error message with a remedy.
  ContextColumns context;  ///< Not set by `find_post_columns`.
};

/// Returns the columns that `options` specifies, or detects them from the names and the sample of
/// an unread `table`. Throws `InputError` if a specified column does not exist.
PostColumns find_post_columns(const TableReader& table, const DataOptions& options);

}  // namespace comity::data
