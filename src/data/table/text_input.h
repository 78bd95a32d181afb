#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "data/table/bad_rows.h"
#include "data/table/input_stream.h"
#include "data/table/rows.h"

namespace comity::data {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// How long a read from a pipe blocks.
enum class ReadMode {
  kFullBlocks,  ///< Until a block is full, so results do not depend on timing.
  kLowLatency,  ///< Until the input pauses, so lines are scored as they arrive.
};

/// A sliding buffer over a text file, decoded to UTF-8. It starts empty.
class TextInput {
 public:
  static constexpr std::size_t kBlockBytes = 1U << 20U;

  /// A byte-order mark overrides `encoding`, which is UTF-8 if empty. If `bad_rows` is not null,
  /// undecodable bytes are marked for `has_undecodable_bytes` instead of throwing.
  TextInput(InputStream input, const std::string& encoding, ReadMode read_mode,
            BadRows* bad_rows = nullptr);
  TextInput(TextInput&&) noexcept;
  ~TextInput();

  [[nodiscard]] std::string_view get_text() const { return std::string_view(text_).substr(start_); }
  /// Whether `get_text()` reaches the end of the file.
  [[nodiscard]] bool is_at_end() const { return is_at_end_; }
  /// The line at which `get_text()` starts.
  [[nodiscard]] std::int64_t get_line() const { return line_; }
  [[nodiscard]] SourceLocation get_source() const { return {.file = input_.get_name()}; }
  /// For `validate_row`.
  [[nodiscard]] BadRows* get_bad_rows() const { return bad_rows_; }

  /// Appends up to `kBlockBytes` to the buffer. Throws `InputError` for bytes that are invalid in
  /// the encoding, or if the buffer exceeds `kMaxRowBytes`.
  void read_block();

  /// `text` is a part of the buffer.
  [[nodiscard]] bool has_undecodable_bytes(std::string_view text) const;
  /// `location` names the file and the line.
  [[noreturn]] void throw_decoding_error(const std::string& location) const;

  void consume(std::size_t bytes, std::int64_t lines) {
    start_ += bytes;
    line_ += lines;
  }

  /// Consumes the next batch of lines. `add_line` gets each without its terminator, and may append
  /// a row. It runs under `validate_row`.
  RowBatch read_lines(const std::function<void(std::string_view, RowBatch&)>& add_line);

 private:
  struct Decoder;

  void decode(std::string_view bytes);
  std::optional<std::string_view> take_line();

  InputStream input_;
  ReadMode read_mode_;
  BadRows* bad_rows_;
  std::unique_ptr<Decoder> decoder_;
  std::string text_;
  std::size_t start_ = 0;
  std::int64_t line_ = 1;
  bool is_at_end_ = false;
  bool has_line_feeds_ = false;
};

}  // namespace comity::data
