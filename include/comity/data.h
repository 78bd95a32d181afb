#pragma once

#include <cstdint>
#include <filesystem>
#include <format>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace comity {

/// Rows in memory, such as a pandas data frame. Columns and labels are detected as for a file.
struct DataTable {
  std::string name = "table";  ///< Replaces the path in messages and reports.
  std::vector<std::string> columns;
  /// One UTF-8 cell per column in each row. An empty cell is a missing value.
  std::vector<std::vector<std::string>> rows;
};

/// An input: the path of a file, "-" for standard input, or a table. Copies share the table.
class DataSource {
 public:
  DataSource() = default;
  DataSource(std::string path) : name_(std::move(path)) {}
  DataSource(const char* path) : name_(path) {}
  DataSource(const std::filesystem::path& path) : name_(path.string()) {}
  DataSource(DataTable table)
      : name_(table.name), table_(std::make_shared<const DataTable>(std::move(table))) {}

  /// The path, or the table's name.
  [[nodiscard]] const std::string& get_name() const { return name_; }
  /// Null for a path.
  [[nodiscard]] const DataTable* get_table() const { return table_.get(); }

  /// Tables are compared by identity.
  bool operator==(const DataSource&) const = default;

 private:
  std::string name_;
  std::shared_ptr<const DataTable> table_;
};

/// A list of inputs. It also converts from a vector of paths.
class DataSources : public std::vector<DataSource> {
 public:
  DataSources() = default;
  DataSources(std::initializer_list<DataSource> sources) : vector(sources) {}
  DataSources(std::vector<DataSource> sources) : vector(std::move(sources)) {}
  DataSources(const std::vector<std::string>& paths) : vector(paths.begin(), paths.end()) {}

  /// The paths of the sources that are not tables.
  [[nodiscard]] std::vector<std::string> get_paths() const {
    std::vector<std::string> paths;
    for (const DataSource& source : *this) {
      if (source.get_table() == nullptr) paths.push_back(source.get_name());
    }
    return paths;
  }
};

/// The layout of a text file. Workbooks, Parquet and gzip are detected by their first bytes.
enum class TextFormat { kDelimited, kJsonLines, kPlain };

/// What a `"` at the start of a field means.
enum class Quoting {
  kCsv,   ///< It opens a quoted field, as in RFC 4180.
  kNone,  ///< It is part of the text.
};

/// How to read an input. Empty fields are detected from it. The fields from `format` to `records`
/// do not apply to a `DataTable`.
struct DataOptions {
  std::string text_column;  ///< A name or a 1-based number, as for the other columns.
  std::string id_column;
  std::vector<std::string> label_columns;
  std::vector<std::string> gold;         ///< `FILE` or `TASK=FILE`: labels to join by id.
  std::vector<std::string> benign;       ///< `LABEL` or `COLUMN:LABEL` to treat as benign.
  std::vector<std::string> map;          ///< `OLD=NEW`: another spelling of a label or column.
  std::vector<std::string> drop_labels;  ///< Rows with these labels are removed.

  std::optional<TextFormat> format;
  std::string encoding;  ///< Of files without a byte-order mark; UTF-8 if empty.
  std::optional<char> separator;
  std::optional<Quoting> quoting;
  std::optional<std::int64_t> header_line;  ///< The line of the column names; 0 if there is none.
  std::string sheet;                        ///< A worksheet's name, or its 1-based number.
  std::string records;  ///< The path of the array of records in a JSON document: `data.comments`.
  /// The column of `train`, `dev` and `test`: `split` if empty. The word `none` ignores it.
  std::string split_column;
  /// The columns of a policy's `PostContext`. If empty, `language` and `community`, if they exist.
  std::string language_column;
  std::string community_column;

  bool operator==(const DataOptions&) const = default;
};

/// A row of an input that cannot be read.
struct RowError {
  std::int64_t line = 0;  ///< From 1. In a format without lines, the number of the row or record.
  std::string message;
};

enum class Split { kTrain, kDev, kTest };

/// A mixture: a TOML file of sources, each with its own columns and its own mapping onto shared
/// tasks. It replaces a list of files and their `DataOptions`.
struct MixtureOptions {
  std::filesystem::path file;  ///< Empty if there is no mixture.
  /// Searched in order for each relative path in `file`, before the directory of `file`.
  std::vector<std::filesystem::path> directories;

  [[nodiscard]] bool is_set() const { return !file.empty(); }
};

}  // namespace comity

/// Formats a source as its name.
template <>
struct std::formatter<comity::DataSource> : std::formatter<std::string_view> {
  template <class Context>
  auto format(const comity::DataSource& source, Context& context) const {
    return std::formatter<std::string_view>::format(source.get_name(), context);
  }
};
