#pragma once

#include <cstddef>
#include <optional>

#include "comity/data.h"
#include "comity/labels.h"
#include "data/table/table_reader.h"

namespace comity::data {

/// The columns that select a policy's thresholds.
struct ContextColumns {
  std::optional<std::size_t> language;
  std::optional<std::size_t> community;

  [[nodiscard]] bool is_empty() const { return !language && !community; }
  [[nodiscard]] PostContext read_context(const RowBatch& rows, std::size_t row) const;
};

/// Throws `InputError` if a column that `options` specifies does not exist.
ContextColumns find_context_columns(const TableReader& table, const DataOptions& options);

}  // namespace comity::data
