#include "data/table/sources.h"

#include <format>
#include <utility>

#include "comity/error.h"
#include "data/table/dialect.h"
#include "data/table/fasttext.h"
#include "data/table/json/signature.h"
#include "data/table/memory_table.h"

namespace comity::data {
namespace {

/// One post per line, including blank lines.
class PlainTextSource : public RowSource {
 public:
  explicit PlainTextSource(TextInput input) : input_(std::move(input)) {}

  RowBatch read_batch() override {
    return input_.read_lines([&](std::string_view line, RowBatch& rows) {
      rows.add_cell(line);
      rows.end_row(input_.get_line() - 1);
    });
  }

  [[nodiscard]] Layout get_layout() const override { return Layout::kNamed; }
  [[nodiscard]] SourceLocation get_source() const override { return input_.get_source(); }
  [[nodiscard]] std::string describe() const override { return "plain text, one post per line"; }
  [[nodiscard]] std::vector<std::string> get_column_names() const override {
    return input_.get_line() > 1 ? std::vector<std::string>{"text"} : std::vector<std::string>();
  }

 private:
  TextInput input_;
};

std::unique_ptr<RowSource> open_text(TextInput input, const DataOptions& options) {
  const std::string extension = get_extension(input.get_source().file);
  const auto is_format_determined = [&](std::string_view sample) {
    const bool has_line = sample.find_first_of("\r\n") != std::string_view::npos;
    if (has_line && options.format == TextFormat::kPlain) return true;
    return (has_line && sample.size() >= TextInput::kBlockBytes) ||
           is_dialect_determined(sample, options);
  };
  while (true) {
    input.read_block();
    const std::optional<bool> is_json =
        options.format ? options.format == TextFormat::kJsonLines
                       : detect_json(input.get_text(), extension, input.is_at_end());
    if (is_json.value_or(false)) return open_json(std::move(input), options);
    const bool is_decided =
        is_json.has_value() || input.get_text().size() >= TextInput::kBlockBytes;
    if (input.is_at_end() || (is_decided && is_format_determined(input.get_text()))) break;
  }
  if (!options.format && !options.separator && detect_fasttext(input.get_text()))
    return open_fasttext(std::move(input));
  if (options.format != TextFormat::kPlain && !input.get_text().empty()) {
    if (const auto dialect = detect_dialect(input.get_text(), extension, options)) {
      return open_delimited(std::move(input), *dialect, options.quoting);
    }
  }
  return std::make_unique<PlainTextSource>(std::move(input));
}

}  // namespace

std::unique_ptr<RowSource> open_source(const DataSource& file, const DataOptions& options,
                                       ReadMode read_mode, BadRows* bad_rows) {
  if (file.get_table() != nullptr) return open_memory_table(file);
  InputStream input(file.get_name());
  if (input.get_prefix().starts_with("PK\x03\x04")) return open_workbook(std::move(input), options);
  if (input.get_prefix().starts_with("PAR1\x15")) return open_parquet(std::move(input));
  if (input.get_prefix().starts_with("\xD0\xCF\x11\xE0")) {
    throw InputError(std::format(
        "{} is an old or password-protected workbook. Save it as .xlsx without a password.",
        input.get_name()));
  }
  return open_text(TextInput(std::move(input), options.encoding, read_mode, bad_rows), options);
}

}  // namespace comity::data
