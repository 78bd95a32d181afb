#pragma once

#include <string_view>

#include "data/table/rows.h"

// A spreadsheet treats a cell that starts with an apostrophe as text. `augment` and `sample`
// prepend one where `needs_reversible_escape` is true, and `TableReader` removes it from their
// files.

namespace comity::data {

/// The column that marks the output of `sample`.
inline constexpr std::string_view kSampleIndexColumn = "sample_index";

/// Whether a spreadsheet may evaluate the cell: it starts with `=`, `+`, `-` or `@`, and is not a
/// number.
bool is_formula(std::string_view cell);

/// Also true for a formula after apostrophes, which would otherwise be indistinguishable from an
/// escaped one.
bool needs_reversible_escape(std::string_view cell);

/// Without the apostrophe that was added because of `needs_reversible_escape`.
std::string_view unescape_formula(std::string_view cell);
RowBatch unescape_formulas(const RowBatch& rows);

/// Whether a cell is the id of a back-translation, which marks the output of `augment`.
bool has_back_translation_id(const RowBatch& rows);

}  // namespace comity::data
