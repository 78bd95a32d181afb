#pragma once

#include <memory>
#include <optional>
#include <string>

#include "comity/data.h"
#include "data/table/input_stream.h"
#include "data/table/records.h"
#include "data/table/rows.h"
#include "data/table/text_input.h"

namespace comity::data {

/// Opens a table, or a file whose format is detected from its content. Throws `InputError`.
/// `bad_rows` is for `validate_row`.
std::unique_ptr<RowSource> open_source(const DataSource& file, const DataOptions& options,
                                       ReadMode read_mode, BadRows* bad_rows);

std::unique_ptr<RowSource> open_delimited(TextInput input, const Dialect& dialect,
                                          std::optional<Quoting> quoting);

/// Reads JSON Lines, or the records of a JSON document: those at `options.records`, or else those
/// that hold posts. See `JsonFlattener` for the columns.
std::unique_ptr<RowSource> open_json(TextInput input, const DataOptions& options);

/// Structs and lists are flattened as in JSON Lines.
std::unique_ptr<RowSource> open_parquet(InputStream input);

/// Reads `options.sheet`, or else the sheet that holds posts.
std::unique_ptr<RowSource> open_workbook(InputStream input, const DataOptions& options);

}  // namespace comity::data
