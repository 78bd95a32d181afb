#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/files.h"
#include "data/output/partial_file.h"

namespace comity::data {

/// A file that appears at `commit`, or standard output for "" and "-". Failures throw `Error`.
class OutputSink {
 public:
  /// If `partial_file` is not null, it receives the output instead, and must outlive this object.
  explicit OutputSink(const std::string& file, PartialFile* partial_file = nullptr);

  void write(std::string_view bytes);
  void commit();

 private:
  PartialFile* partial_file_;
  std::unique_ptr<AtomicFile> file_;
};

using TextCells = std::vector<std::string_view>;

struct OutputColumn {
  std::string name;
  std::variant<TextCells, std::vector<float>, std::vector<bool>> cells;
  bool is_untrusted = false;  ///< Cells that a spreadsheet would evaluate are escaped.
  /// Like `is_untrusted`, but `TableReader` removes the escapes again; see `formulas.h`.
  bool escapes_reversibly = false;
  std::vector<bool> null_mask;                                  ///< Empty if no cell is null.
  std::shared_ptr<const std::vector<std::string>> owned_texts;  ///< If set, `cells` point into it.

  [[nodiscard]] bool is_null(std::size_t row) const { return !null_mask.empty() && null_mask[row]; }
};

/// Columns of equal length, the first of which holds the ids.
using OutputTable = std::vector<OutputColumn>;

inline std::size_t get_row_count(const OutputTable& table) {
  return std::get<TextCells>(table.front().cells).size();
}

/// Writes at least one table, all with the same columns.
class TableWriter {
 public:
  virtual ~TableWriter() = default;
  virtual void write(const OutputTable& table) = 0;
  virtual void finish() {}
};

std::unique_ptr<TableWriter> make_delimited_writer(OutputSink& sink, char separator, bool header);
std::unique_ptr<TableWriter> make_parquet_writer(OutputSink& sink);

/// Appends the shortest representation that round-trips.
void append_float(std::string& text, float number);

}  // namespace comity::data
