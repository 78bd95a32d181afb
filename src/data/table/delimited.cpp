#include <format>
#include <string>
#include <string_view>
#include <utility>

#include "base/strings.h"
#include "comity/error.h"
#include "data/table/limits.h"
#include "data/table/quoting.h"
#include "data/table/sources.h"

namespace comity::data {
namespace {

using QuotingDecision = QuotingDetector::Decision;

class DelimitedSource : public RowSource {
 public:
  DelimitedSource(TextInput input, const Dialect& dialect, std::optional<Quoting> quoting)
      : input_(std::move(input)),
        dialect_(dialect),
        scanner_(dialect),
        quoting_detector_(dialect, quoting, input_.get_text()) {}

  RowBatch read_batch() override {
    while (true) {
      RowBatch rows = parse_buffer();
      if (!rows.empty() || input_.is_at_end()) return rows;
      input_.read_block();
    }
  }

  [[nodiscard]] Layout get_layout() const override { return Layout::kDelimited; }
  [[nodiscard]] SourceLocation get_source() const override { return input_.get_source(); }

  [[nodiscard]] std::string describe() const override {
    std::string quotes = quoting_detector_.is_file_quoted() ? "CSV quoting" : "no quoting";
    // With one column, a multi-line post is indistinguishable from rows between stray quotes.
    if (dialect_.width == 1 && multiline_row_count_ > 0) {
      quotes += std::format(", {} of several lines", format_count(multiline_row_count_, "post"));
    }
    switch (dialect_.separator) {
      case kNoSeparator:
        return "one column, " + quotes;
      case '\t':
        return "tab-separated, " + quotes;
      case ',':
        return "comma-separated, " + quotes;
      default:
        return std::format("separated by '{}', {}", dialect_.separator, quotes);
    }
  }

 private:
  RowBatch parse_buffer() {
    quoting_detector_.analyze_block(input_.get_text(), input_.is_at_end());
    RowBatch rows;
    rows.reserve(input_.get_text().size());
    while (!input_.get_text().empty()) {
      Quoting quoting = quoting_detector_.get_scan_quoting();
      const Record* record = &scanner_.scan_record(input_.get_text(), quoting);
      if (record->quotes != Record::Quotes::kNone) {
        const QuotingDecision decision =
            quoting_detector_.classify_record(*record, record->is_terminated || input_.is_at_end());
        const bool is_quote_unclosed = record->line_count > 1 && record->text.size() > kMaxRowBytes;
        if (decision == QuotingDecision::kIncomplete && !is_quote_unclosed) break;
        if (!validate_row(input_.get_bad_rows(), input_.get_line(),
                          [&] { check_quoting(decision, *record); })) {
          // The record's extent is unknown, so only its first line is dropped.
          input_.consume(scanner_.scan_record(input_.get_text(), Quoting::kNone).text.size(), 1);
          continue;
        }
        if (decision == QuotingDecision::kLiteral) {
          quoting = Quoting::kNone;
          record = &scanner_.scan_record(input_.get_text(), quoting);
        }
      }
      if (!record->is_terminated && !input_.is_at_end()) break;
      // The first line may be the header, without which the other rows would be misread.
      BadRows* bad_rows = input_.get_line() == 1 ? nullptr : input_.get_bad_rows();
      validate_row(bad_rows, input_.get_line(), [&] {
        if (input_.has_undecodable_bytes(record->text))
          input_.throw_decoding_error(get_source().format(input_.get_line()));
        if (record->fields.size() > kMaxColumns)
          throw_too_many_columns(get_source().format(input_.get_line()));
        add_record(*record, quoting, rows);
      });
      input_.consume(record->text.size(), record->line_count);
    }
    return rows;
  }

  void check_quoting(QuotingDecision decision, const Record& record) const {
    if (decision == QuotingDecision::kIncomplete)
      throw_row_too_long(get_source().format(input_.get_line()));
    if (decision == QuotingDecision::kMalformed) {
      throw InputError(std::format(
          "{}: a quote opens a field and is not closed at the field's end. Close it, and double "
          "any quote inside; or, if quotes in this file are just text, pass --quoting none.",
          get_source().format(input_.get_line())));
    }
    if (decision == QuotingDecision::kAmbiguous) {
      throw InputError(std::format(
          "{}: quotes join {} lines that look like separate rows. Pass --quoting none if the "
          "quotes are just text, or --quoting csv if this is one post.",
          get_source().format(input_.get_line()), record.line_count));
    }
  }

  /// `record` is well-formed, so a quoted field ends with its closing quote.
  void add_record(const Record& record, Quoting quoting, RowBatch& rows) {
    for (const std::string_view field : record.fields) {
      const bool is_quoted_field = quoting == Quoting::kCsv && field.starts_with('"');
      rows.add_cell(is_quoted_field ? unquote_field(field) : field);
    }
    rows.end_row(input_.get_line());
    multiline_row_count_ += record.line_count > 1 ? 1 : 0;
  }

  /// Removes the enclosing quotes and undoubles the inner ones. Valid until the next call.
  std::string_view unquote_field(std::string_view field) {
    field = field.substr(1, field.size() - 2);
    if (!field.contains('"')) return field;
    unquoted_.clear();
    for (auto quote = field.find('"'); quote != std::string_view::npos; quote = field.find('"')) {
      unquoted_.append(field.substr(0, quote + 1));
      field.remove_prefix(quote + 2);
    }
    return unquoted_.append(field);
  }

  TextInput input_;
  Dialect dialect_;
  RecordScanner scanner_;
  QuotingDetector quoting_detector_;
  std::size_t multiline_row_count_ = 0;
  std::string unquoted_;
};

}  // namespace

std::unique_ptr<RowSource> open_delimited(TextInput input, const Dialect& dialect,
                                          std::optional<Quoting> quoting) {
  if (std::string_view("\"\r\n").contains(dialect.separator)) {
    throw InputError(std::format("The separator cannot be a quote or a line break, but is {:?}.",
                                 dialect.separator));
  }
  return std::make_unique<DelimitedSource>(std::move(input), dialect, quoting);
}

}  // namespace comity::data
