#include "data/table/text_input.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <format>
#include <utility>

#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>

#include "comity/error.h"
#include "data/table/limits.h"

namespace comity::data {
namespace {

constexpr std::size_t kEncodedChunkBytes = 1U << 16U;

/// Replaces undecodable bytes, so that their row can be dropped once its extent is known. It is two
/// Unicode noncharacters.
constexpr std::u16string_view kUndecodableMarkerUtf16 = u"\uFDEF\uFDD0";
constexpr std::string_view kUndecodableMarker = "\uFDEF\uFDD0";

icu::LocalUConverterPointer open_converter(const std::string& encoding) {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUConverterPointer converter(ucnv_open(encoding.c_str(), &status));
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  if (U_FAILURE(status)) {
    throw InputError(std::format(
        "Unknown encoding '{}'. Give --encoding a name such as windows-1252.", encoding));
  }
  return converter;
}

/// `context` points to a `bool`, which it sets.
void write_undecodable_marker(const void* context, UConverterToUnicodeArgs* arguments,
                              const char* /*bytes*/, std::int32_t /*byte_count*/,
                              UConverterCallbackReason reason, UErrorCode* status) {
  if (reason > UCNV_IRREGULAR) return;  // A reset, a close or a clone.
  *status = U_ZERO_ERROR;
  *static_cast<bool*>(const_cast<void*>(context)) = true;
  ucnv_cbToUWriteUChars(arguments, kUndecodableMarkerUtf16.data(),
                        static_cast<std::int32_t>(kUndecodableMarkerUtf16.size()), 0, status);
}

}  // namespace

struct TextInput::Decoder {
  std::string encoding;
  icu::LocalUConverterPointer from = open_converter(encoding);
  icu::LocalUConverterPointer to = open_converter("UTF-8");
  std::array<UChar, 1024> pivot{};
  UChar* pivot_read = pivot.data();
  UChar* pivot_write = pivot.data();
  std::string bytes = std::string(kEncodedChunkBytes, '\0');
  std::string decoded = std::string(8 * kEncodedChunkBytes, '\0');
  bool has_written_marker = false;  ///< Until then, a marker in the text is part of a post.
};

TextInput::TextInput(InputStream input, const std::string& encoding, ReadMode read_mode,
                     BadRows* bad_rows)
    : input_(std::move(input)), read_mode_(read_mode), bad_rows_(bad_rows) {
  const std::string start(input_.get_prefix());
  UErrorCode status = U_ZERO_ERROR;
  const char* bom_encoding =
      ucnv_detectUnicodeSignature(start.data(), std::ssize(start), nullptr, &status);
  const std::string specified = encoding.empty() ? "UTF-8" : encoding;
  decoder_ = std::make_unique<Decoder>(bom_encoding != nullptr ? bom_encoding : specified);
  if (bad_rows_ != nullptr) {
    ucnv_setToUCallBack(decoder_->from.getAlias(), write_undecodable_marker,
                        &decoder_->has_written_marker, nullptr, nullptr, &status);
  }
}

TextInput::TextInput(TextInput&&) noexcept = default;
TextInput::~TextInput() = default;

bool TextInput::has_undecodable_bytes(std::string_view text) const {
  return decoder_->has_written_marker && text.contains(kUndecodableMarker);
}

void TextInput::throw_decoding_error(const std::string& location) const {
  throw InputError(
      std::format("{}: these bytes are not {} text. Save the file as UTF-8, or name its encoding "
                  "with --encoding (such as windows-1252 or utf-16le).",
                  location, decoder_->encoding));
}

void TextInput::read_block() {
  text_.erase(0, std::exchange(start_, 0));
  if (text_.size() > kMaxRowBytes) throw_row_too_long(get_source().format(line_));

  const std::size_t target_size = text_.size() + kBlockBytes;
  std::optional<std::chrono::steady_clock::time_point> deadline;
  while (!is_at_end_ && text_.size() < target_size &&
         (!deadline || input_.wait_until_readable(*deadline))) {
    const std::size_t count = input_.read(decoder_->bytes);
    is_at_end_ = count == 0;
    decode({decoder_->bytes.data(), count});
    if (read_mode_ == ReadMode::kLowLatency && !deadline) {
      deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
    }
  }
  has_line_feeds_ = has_line_feeds_ || text_.contains('\n');
}

void TextInput::decode(std::string_view bytes) {
  Decoder& decoder = *decoder_;
  const char* source = bytes.data();
  char* target = decoder.decoded.data();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_convertEx(decoder.to.getAlias(), decoder.from.getAlias(), &target,
                 target + decoder.decoded.size(), &source, source + bytes.size(),
                 decoder.pivot.data(), &decoder.pivot_read, &decoder.pivot_write,
                 decoder.pivot.data() + decoder.pivot.size(), /*reset=*/false, is_at_end_, &status);

  std::string_view decoded(decoder.decoded.data(), target);
  if (line_ == 1 && text_.empty()) {
    if (decoded.starts_with(kByteOrderMark)) decoded.remove_prefix(kByteOrderMark.size());
    // UTF-16 without a byte-order mark can be valid UTF-8, with a NUL next to each letter.
    if (decoded.substr(0, 2).contains('\0')) {
      throw_decoding_error(get_source().format(1));
    }
  }
  text_.append(decoded);
  if (U_FAILURE(status)) {
    const auto lines = std::ranges::count(text_, '\n') +
                       std::count(decoder.pivot_read, decoder.pivot_write, u'\n');
    throw_decoding_error(get_source().format(line_ + lines));
  }
}

RowBatch TextInput::read_lines(const std::function<void(std::string_view, RowBatch&)>& add_line) {
  RowBatch rows;
  while (!rows.is_full()) {
    if (const auto line = take_line()) {
      validate_row(bad_rows_, line_ - 1, [&, text = *line] {
        if (has_undecodable_bytes(text)) throw_decoding_error(get_source().format(line_ - 1));
        add_line(text, rows);
      });
    } else if (!rows.empty() || is_at_end_) {
      break;
    } else {
      read_block();
    }
  }
  return rows;
}

std::optional<std::string_view> TextInput::take_line() {
  // A lone carriage return ends lines only in a file that has no other line ends.
  const std::string_view remainder = get_text();
  const std::size_t end = remainder.find(has_line_feeds_ ? '\n' : '\r');
  const bool is_terminated =
      end != std::string_view::npos && (has_line_feeds_ || end + 1 < remainder.size());
  if (remainder.empty() || (!is_terminated && !is_at_end_)) return std::nullopt;

  std::string_view line = remainder.substr(0, end);
  consume(std::min(line.size() + 1, remainder.size()), 1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace comity::data
