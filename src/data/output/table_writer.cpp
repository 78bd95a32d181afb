#include "data/output/table_writer.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <format>
#include <system_error>
#include <utility>

#include "comity/error.h"
#include "data/table/formulas.h"

namespace comity::data {
namespace {

/// Quotes only where required, unlike Arrow's writer: shared-task scorers often split without
/// parsing.
class DelimitedWriter : public TableWriter {
 public:
  DelimitedWriter(OutputSink& sink, char separator, bool header)
      : sink_(sink), separator_(separator), header_(header) {}

  void write(const OutputTable& table) override {
    text_.clear();
    if (std::exchange(header_, false)) {
      for (const OutputColumn& column : table) {
        add_text(column.name, is_formula(column.name) || needs_escape(column.name, column));
      }
      text_.back() = '\n';
    }
    for (std::size_t row = 0; row < get_row_count(table); ++row) {
      for (const OutputColumn& column : table) {
        if (column.is_null(row)) {
          text_ += separator_;
        } else {
          std::visit([&](const auto& cells) { add_cell(cells[row], column); }, column.cells);
        }
      }
      text_.back() = '\n';
    }
    sink_.write(text_);
  }

 private:
  static bool needs_escape(std::string_view cell, const OutputColumn& column) {
    if (column.escapes_reversibly) return needs_reversible_escape(cell);
    return column.is_untrusted && is_formula(cell);
  }

  void add_cell(bool value, const OutputColumn& /*column*/) {
    text_.append(value ? "true" : "false") += separator_;
  }

  void add_cell(float number, const OutputColumn& /*column*/) {
    append_float(text_, number);
    text_ += separator_;
  }

  void add_cell(std::string_view cell, const OutputColumn& column) {
    add_text(cell, needs_escape(cell, column));
  }

  void add_text(std::string_view cell, bool is_escaped) {
    // Where the list separator is a semicolon, a spreadsheet would start a new cell at one.
    const bool needs_quotes = std::ranges::any_of(cell, [&](char c) {
      return c == separator_ || c == '"' || c == '\n' || c == '\r' || c == ';';
    });
    if (needs_quotes) text_ += '"';
    if (is_escaped) text_ += '\'';
    for (const char byte : cell) text_.append(byte == '"' ? 2 : 1, byte);
    if (needs_quotes) text_ += '"';
    text_ += separator_;
  }

  OutputSink& sink_;
  char separator_;
  bool header_;
  std::string text_;
};

}  // namespace

OutputSink::OutputSink(const std::string& file, PartialFile* partial_file)
    : partial_file_(partial_file),
      file_(partial_file != nullptr || file.empty() || file == "-"
                ? nullptr
                : std::make_unique<AtomicFile>(file)) {}

void OutputSink::write(std::string_view bytes) {
  if (partial_file_ != nullptr) return partial_file_->append(bytes);
  if (file_) return file_->write(bytes);
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() ||
      std::fflush(stdout) != 0) {
    throw Error(
        std::format("Cannot write the output: {}.", std::generic_category().message(errno)));
  }
}

void OutputSink::commit() {
  if (partial_file_ != nullptr) partial_file_->commit();
  if (file_) file_->commit();
}

std::unique_ptr<TableWriter> make_delimited_writer(OutputSink& sink, char separator, bool header) {
  return std::make_unique<DelimitedWriter>(sink, separator, header);
}

void append_float(std::string& text, float number) {
  std::array<char, 24> digits{};
  text.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}

}  // namespace comity::data
